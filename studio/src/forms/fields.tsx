import { ChevronRight } from 'lucide-react'
import { type ReactNode, useId, useState } from 'react'
import * as z from 'zod'
import { valueIn } from '../../../src/core/manifest/edit/index.ts'
import { type FieldShape, fieldsOf } from '../../../src/core/settings/fields.ts'
import { Prose } from '../ui/feedback.tsx'
import { Control } from './control.tsx'
import { isCheckable } from './scalars.tsx'
import { type ControlProps, type Settings, type Value, withValue } from './values.ts'
import './forms.css'

export interface FormField {
  /** Where it stands in the settings, such as `connection.host`. */
  readonly key: string
  readonly shape: FieldShape
  readonly placeholder?: string | undefined
  /** Takes the place of the control that its schema would get. */
  readonly draw?: (props: ControlProps) => ReactNode
  /** How many sixths of the form's width it takes. */
  readonly span?: number
}

/** The fields of a schema. Those of the maps named in `sections` are listed among the others. */
export function formFields(schema: z.ZodObject, sections: readonly string[] = []): FormField[] {
  return [...fieldsOf(schema)].flatMap(([key, shape]) =>
    sections.includes(key) && shape.schema instanceof z.ZodObject
      ? formFields(shape.schema).map((inner) => ({ ...inner, key: `${key}.${inner.key}` }))
      : [{ key, shape }],
  )
}

export const fieldValue = (settings: Value, key: string): Value => valueIn(settings, key.split('.'))
export const withField = (settings: Value, key: string, value: Value): Settings =>
  withValue(settings, key.split('.'), value)

interface FieldProps {
  label: string
  isRequired?: boolean
  help?: string | undefined
  error?: string | undefined
  span?: number | undefined
  isCheckbox?: boolean
  children: (id: string) => ReactNode
}

/** A label, a control and its help. */
export function Field({ label, isRequired, help, error, span = 6, isCheckbox, children }: FieldProps) {
  const id = useId()
  return (
    <div
      className={isCheckbox ? 'field check' : 'field'}
      style={{ gridColumn: `span ${span}` }}
      data-required={isRequired || undefined}
    >
      <label htmlFor={id}>
        {label}
        {isRequired && <span className="asterisk"> *</span>}
      </label>
      {children(id)}
      {error && <p className="field-error">{error}</p>}
      {help && (
        <p className="field-help">
          <Prose>{help}</Prose>
        </p>
      )}
    </div>
  )
}

export interface FieldsProps {
  fields: readonly FormField[]
  settings: Value
  /** Gets all the settings, with the keys that no field shows as they were. */
  onChange: (settings: Settings) => void
}

export function Fields({ fields, settings, onChange }: FieldsProps) {
  return (
    <div className="fields">
      {fields.map(({ key, shape, placeholder, draw, span }) => {
        const label = shape.label ?? key
        const value = fieldValue(settings, key)
        const change = (next: Value): void => onChange(withField(settings, key, next))
        const props = { label, shape, value, placeholder, onChange: change }
        return (
          <Field
            key={key}
            {...{ label, span }}
            isRequired={shape.isRequired}
            help={shape.help}
            isCheckbox={isCheckable(shape, value)}
          >
            {(id) => (draw ? draw({ id, ...props }) : <Control id={id} {...props} />)}
          </Field>
        )
      })}
    </div>
  )
}

/** Fields that most people never need, folded away. */
export function More({ children, ...props }: FieldsProps & { children?: ReactNode }) {
  const [isOpen, setOpen] = useState(false)
  if (props.fields.length === 0) return null
  const used = props.fields.filter(({ key }) => fieldValue(props.settings, key) !== undefined).length
  return (
    <>
      <button type="button" className="more row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <ChevronRight />
        More
        {used > 0 && <span className="field-help">{used} set</span>}
      </button>
      {isOpen && <Fields {...props} />}
      {isOpen && children}
    </>
  )
}
