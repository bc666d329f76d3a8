import { valueIn } from '../../../../src/core/manifest/edit/index.ts'
import { Field, type FormField, fieldValue, withField } from '../../forms/fields.tsx'
import { type Settings, textOf, type Value } from '../../forms/values.ts'

const INCREMENTAL = 'extract.incremental'
/** The settings that only a drop folder takes. */
export const DROP_FOLDER_KEYS = ['extract.move_to', 'extract.bad_files_to', 'extract.stable_for']

export const isDropFolder = (settings: Settings): boolean =>
  textOf(valueIn(settings, ['extract', 'incremental', 'by'])) === 'file'

/** A pattern is offered the choice, unless it is incremental in another way. */
export const mayBeDropFolder = (settings: Settings): boolean =>
  isDropFolder(settings) ||
  (/[*?]/.test(textOf(fieldValue(settings, 'extract.table'))) && fieldValue(settings, INCREMENTAL) === undefined)

/** The form shows one path, so it has to say where in that path these folders start. */
export function dropFolderHelp(key: string, settings: Settings): Partial<FormField['shape']> {
  const base = textOf(fieldValue(settings, 'connection.base_path'))
  const place = base === '.' ? "the project's root" : `\`${base}\``
  const start = base ? `It starts at ${place}.` : "It starts at the job's folder, unless it is an address."
  const help = {
    'extract.move_to': `A folder for the files that have been loaded. ${start}`,
    'extract.bad_files_to': `A folder for a file that fails, so that the others can still be loaded. ${start}`,
  }[key]
  return help ? { help } : {}
}

interface DropFolderProps {
  settings: Settings
  /** What turning it off took out of the settings, to be put back if it is turned on again. */
  setAside: Map<string, Value>
  onChange: (settings: Settings) => void
}

export function DropFolderChoice({ settings, setAside, onChange }: DropFolderProps) {
  const turn = (isOn: boolean): void => {
    let next = withField(settings, INCREMENTAL, isOn ? new Map([['by', 'file']]) : undefined)
    for (const key of DROP_FOLDER_KEYS) {
      const value = fieldValue(settings, key)
      if (!isOn) setAside.set(key, value)
      next = withField(next, key, isOn ? (value ?? setAside.get(key)) : undefined)
    }
    onChange(next)
  }
  const help = 'A run reads only the files that no run has loaded. The destination must append or upsert.'
  return (
    <Field label="Load each file once" isCheckbox help={help}>
      {(id) => (
        <input
          id={id}
          type="checkbox"
          checked={isDropFolder(settings)}
          onChange={({ target }) => turn(target.checked)}
        />
      )}
    </Field>
  )
}
