import { useState } from 'react'
import { BrowseButton } from '../../files/browse-button.tsx'
import { joinPath, splitPath } from '../../files/paths.ts'
import { fieldValue, withField } from '../../forms/fields.tsx'
import { type Settings, textOf } from '../../forms/values.ts'

export const BASE_PATH = 'connection.base_path'

/** Saves a path from the project's root as `base_path` and `table`. A `base_path` that still fits is kept. */
export function withFilePath(settings: Settings, tableKey: string, path: string, base = ''): Settings {
  if (path === '') return withField(withField(settings, BASE_PATH, undefined), tableKey, undefined)
  const keepsBase = base !== '' && path.startsWith(`${base}/`)
  const plain = keepsBase ? path : path.replace(/^\.\//, '')
  // Only `table` may hold a pattern.
  const head = keepsBase ? `${base}/` : plain.replace(/[*?].*/, '')
  const { folder, name } = splitPath(head)
  const table = name + plain.slice(head.length)
  return withField(withField(settings, BASE_PATH, folder), tableKey, table || undefined)
}

interface FilePathProps {
  id: string | undefined
  project: string
  job: string
  tableKey: string
  placeholder: string
  settings: Settings
  onChange: (settings: Settings) => void
}

export function FilePath({ id, project, job, tableKey, placeholder, settings, onChange }: FilePathProps) {
  const [base] = useState(textOf(fieldValue(settings, BASE_PATH)))
  const [path, setPath] = useState(() => {
    const table = textOf(fieldValue(settings, tableKey))
    return table && joinPath(base || `jobs/${job}`, table)
  })
  const isSource = tableKey.startsWith('extract')
  const change = (next: string): void => {
    setPath(next)
    onChange(withFilePath(settings, tableKey, next, base))
  }
  return (
    <div className="row">
      <input
        id={id}
        className="input"
        aria-label="File path"
        aria-required
        autoComplete="off"
        spellCheck={false}
        placeholder={placeholder}
        value={path}
        onChange={(event) => change(event.target.value)}
      />
      <BrowseButton project={project} purpose={isSource ? 'open' : 'save'} initial={path} onPick={change} />
    </div>
  )
}
