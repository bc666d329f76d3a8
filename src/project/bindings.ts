import { problem } from '../core/diagnostics/diagnostic.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import type { Bindings, BoundValue } from '../core/placeholders/placeholder.ts'
import { DATE } from '../core/values/types.ts'
import type { Places } from './places.ts'

export interface BindingOptions {
  /** Values for `{{ param:NAME }}`. */
  parameters?: Readonly<Record<string, BoundValue>> | undefined
}

export async function loadBindings(_places: Places, options: BindingOptions, startedAt: Date): Promise<Bindings> {
  const parameters = new Map(Object.entries(options.parameters ?? {}))
  const date = new Date(startedAt.getTime() - startedAt.getTimezoneOffset() * 60_000).toISOString().slice(0, 10)
  return {
    date,
    startedAt: startedAt.toISOString(),
    parameters,
    markSecret() {},
    resolve(placeholder) {
      if (placeholder.kind === 'date' && placeholder.shift === 0 && !placeholder.format)
        return { type: DATE, text: date }
      const value = placeholder.kind === 'param' ? parameters.get(placeholder.name) : undefined
      if (!value) throw problem(`${quoted(placeholder.written)} has no value`)
      return value
    },
  }
}
