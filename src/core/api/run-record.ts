import type { Diagnostic } from '../diagnostics/diagnostic.ts'

export const RUN_RECORD_VERSION = 1

export interface InputFile {
  readonly path: string
  readonly size: number
  readonly modifiedAt: string
}

export interface RejectedRows {
  readonly step: string
  readonly rows: number
  readonly path: string
}

export interface RunFailure {
  readonly message: string
  readonly diagnostics: readonly Diagnostic[]
}

/** What a run of a job did. It is the result of `runJob`, the output of `run --json`, and the stored record. */
export interface JobRun {
  readonly version: typeof RUN_RECORD_VERSION
  readonly kind: 'job'
  readonly id: string
  readonly name: string
  readonly status: 'succeeded' | 'failed' | 'cancelled'
  /** Set for a job that declares nothing. */
  readonly isIdle?: true
  readonly startedAt: string
  readonly endedAt: string
  readonly date: string
  readonly parameters: Readonly<Record<string, string>>
  /** The SHA-256 of the manifests' text. */
  readonly manifestDigest: string | undefined
  readonly inputs: readonly InputFile[]
  readonly destination: string | undefined
  readonly rowsRead: number
  readonly rowsRejected: number
  readonly rowsWritten: number
  readonly rejected: readonly RejectedRows[]
  readonly notices: readonly { readonly level: 'info' | 'warning'; readonly message: string }[]
  readonly error?: RunFailure
}
