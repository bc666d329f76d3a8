import { RadioGroup, Tabs as Radix } from 'radix-ui'
import type { ReactNode } from 'react'

export interface Choice<Value extends string> {
  value: Value
  label: ReactNode
}

interface ChoicesProps<Value extends string> {
  label: string
  choices: readonly Choice<Value>[]
  value: Value
  onChange: (value: Value) => void
}

/** A few choices side by side. */
export function Segmented<Value extends string>({ label, choices, value, onChange }: ChoicesProps<Value>) {
  return (
    <RadioGroup.Root
      className="segmented"
      aria-label={label}
      value={value}
      onValueChange={(to) => onChange(to as Value)}
    >
      {choices.map((choice) => (
        <RadioGroup.Item key={choice.value} value={choice.value}>
          {choice.label}
        </RadioGroup.Item>
      ))}
    </RadioGroup.Root>
  )
}

interface TabsProps<Value extends string> extends ChoicesProps<Value> {
  /** Drawn in the bar, after the tabs. */
  extra?: ReactNode
  /** The content of the chosen tab. */
  children: ReactNode
}

export function Tabs<Value extends string>({ label, choices, value, onChange, extra, children }: TabsProps<Value>) {
  return (
    <Radix.Root className="tabs" value={value} onValueChange={(to) => onChange(to as Value)}>
      <div className="tabs-bar row">
        <Radix.List aria-label={label}>
          {choices.map((choice) => (
            <Radix.Trigger key={choice.value} className="tab" value={choice.value}>
              {choice.label}
            </Radix.Trigger>
          ))}
        </Radix.List>
        {extra}
      </div>
      <Radix.Content className="tabs-content" value={value} tabIndex={-1}>
        {children}
      </Radix.Content>
    </Radix.Root>
  )
}
