import type { ErrorCode } from '../core/api/routes/route.ts'

/** A request that cannot be granted, with the code by which a client tells why. */
export class Refusal extends Error {
  override readonly name = 'Refusal'
  readonly code: ErrorCode

  constructor(code: ErrorCode, message: string) {
    super(message)
    this.code = code
  }
}
