import { problem } from '../../core/diagnostics/diagnostic.ts'
import { quoted } from '../../core/diagnostics/wording.ts'

export const TOTALS_LABEL = /^\s*(?:totals?|grand\s+total)\s*:?\s*$/i

export function totalsError(place: string, label: string): Error {
  return problem(
    `${place}: the last row starts with ${quoted(label)}, and a total among the rows would double every sum`,
    {
      hint: 'Set connection.skip_footer to 1 to leave it out, or to 0 to keep it.',
    },
  )
}
