import { inspect } from 'node:util'
import type { RunEvent } from '../core/api/events.ts'
import { type Diagnostic, diagnosticsOf, headline } from '../core/diagnostics/diagnostic.ts'
import { formatDiagnostic } from '../core/diagnostics/format.ts'

const COLOURS = { red: 31, green: 32, yellow: 33, dim: 2, bold: 1 }
const PROGRESS_DELAY_MILLISECONDS = 1000
const BAR_WIDTH = 30

export function paint(colour: keyof typeof COLOURS, text: string, stream: NodeJS.WriteStream = process.stdout): string {
  return stream.isTTY && !process.env.NO_COLOR ? `\x1b[${COLOURS[colour]}m${text}\x1b[0m` : text
}

export interface OutputFlags {
  json?: boolean
  verbose?: boolean
}

/** Results go to standard output; errors, warnings and progress to standard error. */
export class Terminal {
  readonly #flags: OutputFlags
  readonly #startedAt = Date.now()
  #showsBar = false

  constructor(flags: OutputFlags) {
    this.#flags = flags
  }

  /** Prints `data` under `--json`, and otherwise the lines. */
  result(data: object, lines: () => readonly string[]): void {
    this.#clearBar()
    const text = this.#flags.json ? JSON.stringify(data, null, 2) : lines().join('\n')
    if (text) process.stdout.write(`${text}\n`)
  }

  readonly event = (event: RunEvent): void => {
    if (event.kind === 'progress') this.#drawBar(event.fraction)
    else if (event.kind === 'log') this.#aside(event.text)
    else
      this.#aside(
        `${event.level === 'warning' ? paint('yellow', 'warning', process.stderr) : paint('dim', 'note', process.stderr)}: ${event.message}`,
      )
  }

  diagnostics(diagnostics: readonly Diagnostic[]): void {
    for (const diagnostic of diagnostics) {
      const colour = diagnostic.severity === 'error' ? 'red' : 'yellow'
      this.#aside(
        `${formatDiagnostic(diagnostic).replace(/^\w+|(?<=\| +)\^+$/gm, (mark) => paint(colour, mark, process.stderr))}\n`,
      )
    }
  }

  readonly trace = (error: unknown): void => {
    if (this.#flags.verbose) this.#aside(inspect(error, { depth: 5 }))
  }

  failure(error: unknown): void {
    const diagnostics = diagnosticsOf(error)
    this.trace(error)
    this.diagnostics(diagnostics)
    this.result({ status: 'failed', error: { message: diagnostics.map(headline).join('\n'), diagnostics } }, () => [])
  }

  #aside(text: string): void {
    this.#clearBar()
    process.stderr.write(`${text}\n`)
  }

  #drawBar(fraction: number): void {
    const elapsed = Date.now() - this.#startedAt
    if (!process.stderr.isTTY || process.env.NO_COLOR || elapsed < PROGRESS_DELAY_MILLISECONDS) return
    const filled = Math.round(fraction * BAR_WIDTH)
    const percent = String(Math.floor(fraction * 100)).padStart(3)
    process.stderr.write(
      `\r${'█'.repeat(filled)}${'░'.repeat(BAR_WIDTH - filled)} ${percent}%  ${(elapsed / 1000).toFixed(0)} s\x1b[K`,
    )
    this.#showsBar = true
  }

  #clearBar(): void {
    if (this.#showsBar) process.stderr.write('\r\x1b[K')
    this.#showsBar = false
  }
}
