import { yaml } from '@codemirror/lang-yaml'
import { useMemo } from 'react'
import type { Diagnostic } from '../../../src/core/diagnostics/diagnostic.ts'
import { prefer } from '../theme/preferences.ts'
import { Notice } from '../ui/feedback.tsx'
import { CodeEditor } from './code-editor.tsx'
import { explained, marksInFile } from './marks.ts'

const YAML = yaml()

interface YamlFileProps {
  name: string
  text: string
  problems: readonly Diagnostic[]
  /** Whether the problems keep it from being drawn. */
  isBroken: boolean
  onChange: (text: string) => void
}

/** A manifest in the Hydra DSL panel, with its problems marked. */
export function YamlFile({ name, text, problems, isBroken, onChange }: YamlFileProps) {
  const marks = useMemo(() => marksInFile(text, problems), [text, problems])
  const [first] = problems
  const edit = (typed: string): void => {
    // Opened by a mistake in the text, the panel must not shut at the keystroke that mends it.
    prefer({ isDslOpen: true })
    onChange(typed)
  }
  return (
    <>
      <CodeEditor key={name} size="file" label={name} language={YAML} value={text} marks={marks} onChange={edit} />
      {first && (
        <Notice tone={isBroken ? 'danger' : 'warning'}>
          {first.span && `Line ${first.span.line}: `}
          {explained(first)}
        </Notice>
      )}
    </>
  )
}
