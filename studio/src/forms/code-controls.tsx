import { python } from '@codemirror/lang-python'
import { sql } from '@codemirror/lang-sql'
import { yaml } from '@codemirror/lang-yaml'
import { use, useMemo } from 'react'
import { diagnosticsOf } from '../../../src/core/diagnostics/diagnostic.ts'
import { spelledValue } from '../../../src/core/manifest/edit/index.ts'
import { parseManifest } from '../../../src/core/manifest/tree.ts'
import { type Document, documentToJson } from '../../../src/core/settings/fields.ts'
import { CodeEditor } from '../code/code-editor.tsx'
import { expressionLanguage, syntaxMark } from '../code/expression.ts'
import { explained, marksInValue } from '../code/marks.ts'
import { FormContext } from './context.ts'
import { type ControlProps, textOf, useWorkingCopy, type Value } from './values.ts'

const LANGUAGES = { query: sql(), code: python(), command: undefined, document: yaml() }

export function ExpressionControl({ label, value, onChange, placeholder }: ControlProps) {
  const { columns, problems } = use(FormContext)
  const text = textOf(value)
  const language = useMemo(() => expressionLanguage(columns), [columns])
  const marks = useMemo(() => {
    const mistake = syntaxMark(text)
    return mistake ? [mistake] : marksInValue(text, problems)
  }, [text, problems])
  return (
    <CodeEditor
      size="line"
      {...{ label, language, marks, placeholder }}
      value={text}
      onChange={(typed) => onChange(typed || undefined)}
    />
  )
}

export function CodeControl({ label, shape, value, onChange, placeholder }: ControlProps) {
  return (
    <CodeEditor
      size="block"
      {...{ label, placeholder }}
      language={LANGUAGES[shape.widget as keyof typeof LANGUAGES]}
      value={textOf(value)}
      onChange={(typed) => onChange(typed || undefined)}
    />
  )
}

function parsed(text: string): { value?: Document; error?: string } {
  try {
    return text.trim() === '' ? {} : { value: spelledValue(parseManifest('value', text)) }
  } catch (error) {
    return { error: diagnosticsOf(error).map(explained)[0]?.replace('YAML', 'JSON') ?? '' }
  }
}

/** Any value, as JSON or YAML. */
export function DocumentControl(props: ControlProps) {
  const { label, shape, placeholder } = props
  const toValue = (text: string): Value => {
    const { value } = parsed(text)
    if (shape.widget !== 'document') return typeof value === 'object' ? value : undefined
    // Kept as text: a filter that vanished over a missing brace would quietly let every row through.
    return typeof value === 'object' || text.trim() === '' ? value : text
  }
  const toText = (value: Value): string => (typeof value === 'object' && value ? documentToJson(value) : textOf(value))
  const [text, setText] = useWorkingCopy(props, toText, toValue)
  const { error } = useMemo(() => parsed(text), [text])
  return (
    <>
      <CodeEditor
        size="line"
        {...{ label, placeholder }}
        language={LANGUAGES.document}
        value={text}
        onChange={setText}
      />
      {error && <p className="field-error">{error}</p>}
    </>
  )
}
