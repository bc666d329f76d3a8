import type { ComponentProps } from 'react'
import { Field } from './fields.tsx'

interface TextFieldProps extends Pick<ComponentProps<typeof Field>, 'label' | 'help' | 'error'> {
  value: string
  isSecret?: boolean
  onChange: (value: string) => void
}

/** A line of text that no schema describes. */
export function TextField({ value, isSecret, onChange, ...field }: TextFieldProps) {
  return (
    <Field {...field}>
      {(id) => (
        <input
          id={id}
          className={isSecret ? 'input hidden-text' : 'input'}
          autoComplete="off"
          spellCheck={false}
          aria-invalid={field.error !== undefined}
          value={value}
          onChange={({ target }) => onChange(target.value)}
        />
      )}
    </Field>
  )
}
