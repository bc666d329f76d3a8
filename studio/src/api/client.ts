import { create } from 'zustand'
import {
  type ErrorCode,
  type ErrorReply,
  type RouteInput,
  type RouteName,
  type RouteReply,
  requestFor,
} from '../../../src/core/api/routes/index.ts'
import { type Diagnostic, diagnosticsOf } from '../../../src/core/diagnostics/diagnostic.ts'

/** How the last request found the server. */
export const useConnection = create(() => ({ isOnline: true, isSignedIn: true }))

export class ApiError extends Error {
  readonly code: ErrorCode | 'offline'
  readonly diagnostics: readonly Diagnostic[]

  constructor(code: ErrorCode | 'offline', message: string, diagnostics: readonly Diagnostic[] = []) {
    super(message)
    this.code = code
    this.diagnostics = diagnostics
  }
}

export function failedWith(error: unknown, code: ApiError['code']): boolean {
  return error instanceof ApiError && error.code === code
}

export function problemsOf(error: unknown): readonly Diagnostic[] {
  return error instanceof ApiError && error.diagnostics.length > 0 ? error.diagnostics : diagnosticsOf(error)
}

interface CallOptions {
  signal?: AbortSignal | undefined
  /** For a route that takes a file. */
  file?: Blob
}

export async function call<Name extends RouteName>(
  name: Name,
  input: RouteInput<Name>,
  { signal, file }: CallOptions = {},
): Promise<RouteReply<Name>> {
  const { url, body, ...request } = requestFor(name, input)
  let response: Response
  let reply: unknown
  try {
    response = await fetch(url, { ...request, body: file ?? body, signal })
    // A proxy that has lost the server answers too, but not in JSON.
    reply = await response.json()
  } catch {
    signal?.throwIfAborted()
    useConnection.setState({ isOnline: false })
    throw new ApiError('offline', 'The API is offline. Check that hdrctl serve is running, then try again.')
  }
  useConnection.setState(
    name === 'health' ? { isOnline: true } : { isOnline: true, isSignedIn: response.status !== 401 },
  )
  if (response.ok) return reply as RouteReply<Name>
  const { code, message, diagnostics } = (reply as ErrorReply).error
  throw new ApiError(code, message.replace(/^(?:body|query)\.(\w+): (?=must)/, 'the $1 '), diagnostics)
}
