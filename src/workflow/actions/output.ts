import type { Readable } from 'node:stream'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { printable } from '../../core/diagnostics/wording.ts'
import type { ActionContext } from './action-context.ts'

export const LONGEST_OUTPUT = 65_536

/** Logs a stream a line at a time, so that no secret is split between events, and keeps its end. */
export class Output {
  readonly #context: ActionContext
  #unfinished = ''
  #kept = ''

  constructor(stream: Readable, context: ActionContext) {
    this.#context = context
    stream.setEncoding('utf8').on('data', (text: string) => this.#take(text))
  }

  /** What was printed, less the last line break. If that was too much, the end of it after a `…`. */
  end(): string {
    if (this.#unfinished) this.#log(this.#unfinished)
    this.#unfinished = ''
    return (this.#kept.length > LONGEST_OUTPUT ? `…${this.#kept.slice(-LONGEST_OUTPUT)}` : this.#kept).replace(
      /\n+$/,
      '',
    )
  }

  #take(text: string): void {
    const all = this.#unfinished + text
    const end = all.lastIndexOf('\n')
    if (end >= 0)
      this.#log(
        all
          .slice(0, end + 1)
          .replaceAll('\r\n', '\n')
          .slice(0, -1),
      )
    this.#unfinished = all.slice(end + 1)
    if (this.#unfinished.length <= LONGEST_OUTPUT) return
    this.#log(`${this.#unfinished}…`)
    this.#unfinished = '…'
  }

  #log(text: string): void {
    this.#context.emit({ kind: 'log', text })
    this.#kept = `${this.#kept}${text}\n`.slice(-LONGEST_OUTPUT - 1)
  }
}

/** Gives what a command printed, or throws with the last thing that it complained of. */
export function commandResult(ending: number | string, stdout: Output, stderr: Output): { output: string } {
  const [output, complaint] = [stdout.end(), stderr.end().trim().split('\n').at(-1) ?? '']
  if (ending === 0) return { output }
  const how = typeof ending === 'number' ? `exited with code ${ending}` : `was ended by ${ending}`
  const short = complaint.length > 500 ? `${complaint.slice(0, 500)}…` : complaint
  throw problem(`the command ${how}${short && `: ${printable(short)}`}`)
}
