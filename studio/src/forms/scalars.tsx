import { use } from 'react'
import * as z from 'zod'
import { DocumentNumber, type FieldShape } from '../../../src/core/settings/fields.ts'
import { TYPE_NAMES } from '../../../src/core/values/types.ts'
import { Combobox, type Suggestion } from './combobox.tsx'
import { FormContext } from './context.ts'
import { type ControlProps, textOf, type Value } from './values.ts'

const TYPES = TYPE_NAMES.map((name) => ({ name: name.replace('p,s', '18,2') }))

/** An empty field means that the setting is not given, so empty text needs a spelling. */
const EMPTY_TEXT = '""'

export function scalarOf(text: string, { schema }: FieldShape): Value {
  if (text === '') return undefined
  if (text === EMPTY_TEXT && schema.safeParse('').success) return ''
  return schema instanceof z.ZodNumber && String(Number(text)) === text ? new DocumentNumber(text) : text
}

function defaultText({ defaultValue }: FieldShape): string | undefined {
  return defaultValue === undefined || typeof defaultValue === 'object' ? undefined : String(defaultValue)
}

export function useSuggestions({ widget }: FieldShape): readonly Suggestion[] {
  const { columns } = use(FormContext)
  return widget === 'column' ? columns : widget === 'type' ? TYPES : []
}

export function TextControl({ id, label, shape, value, onChange, placeholder = defaultText(shape) }: ControlProps) {
  const text = value === '' ? EMPTY_TEXT : textOf(value)
  // A reference such as ${ENV:NAME} is no secret, and has to be read to be checked.
  const isHidden = shape.widget === 'secret' && text !== '' && !/^(?:\$(?:\{|$)|\{(?:\{|$))/.test(text)
  return (
    <input
      id={id}
      className={isHidden ? 'input hidden-text' : 'input'}
      aria-label={label}
      aria-required={shape.isRequired}
      autoComplete="off"
      spellCheck={false}
      placeholder={placeholder ?? (shape.widget === 'secret' ? '${ENV:MY_SECRET}' : undefined)}
      value={text}
      onChange={(event) => onChange(scalarOf(event.target.value, shape))}
    />
  )
}

export function SuggestingControl(props: ControlProps & { suggestions?: readonly Suggestion[] }) {
  const { shape, value, onChange } = props
  const own = useSuggestions(shape)
  return (
    <Combobox
      id={props.id}
      label={props.label}
      placeholder={props.placeholder ?? defaultText(shape)}
      text={textOf(value)}
      suggestions={props.suggestions ?? own}
      onType={(text) => onChange(scalarOf(text, shape))}
    />
  )
}

export function SelectControl({ options, ...props }: ControlProps & { options: readonly string[] }) {
  const { id, label, shape, value, onChange } = props
  const written = textOf(value) || (defaultText(shape) ?? '')
  // What a manifest holds may be none of the options, as a placeholder is.
  const chosen = options.find((option) => option.toLowerCase() === written.toLowerCase()) ?? written
  const mayBeEmpty = defaultText(shape) === undefined && (!shape.isRequired || chosen === '')
  return (
    <select
      id={id}
      className="input"
      aria-label={label}
      value={chosen}
      onChange={(event) => onChange(event.target.value || undefined)}
    >
      {mayBeEmpty && <option value="">{shape.isRequired ? `${props.placeholder ?? 'Choose'}…` : 'Not set'}</option>}
      {[...new Set([...options, chosen])].filter(Boolean).map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  )
}

/** Whether a checkbox can show the value. It cannot show a placeholder, or tell "no" from "not said". */
export function isCheckable({ schema, defaultValue, isRequired }: FieldShape, value: Value): boolean {
  const isSettled = defaultValue !== undefined || isRequired
  return schema instanceof z.ZodBoolean && isSettled && (value === undefined || typeof value === 'boolean')
}

export function CheckControl({ id, label, shape, value, onChange }: ControlProps) {
  return (
    <input
      id={id}
      type="checkbox"
      aria-label={label}
      checked={Boolean(value ?? shape.defaultValue)}
      onChange={({ target }) => onChange(target.checked === shape.defaultValue ? undefined : target.checked)}
    />
  )
}

export function BooleanSelect({ onChange, ...props }: ControlProps) {
  const change = (value: Value): void => onChange(value === 'true' ? true : value === 'false' ? false : value)
  return <SelectControl {...props} options={['true', 'false']} onChange={change} />
}
