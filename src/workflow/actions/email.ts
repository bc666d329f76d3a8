import { connect, type Socket } from 'node:net'
import { basename } from 'node:path'
import { createTransport } from 'nodemailer'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { listed } from '../../core/diagnostics/wording.ts'
import type { ActionRunner } from './action-context.ts'
import { readNamedFile } from './read-file.ts'

const IMPLICIT_TLS_PORT = 465

export const email: ActionRunner<'email'> = async (settings, { signal, path }) => {
  const { to, subject, body, from_addr, smtp_host: host, smtp_port: port, username, password, use_tls } = settings
  const attachments = await Promise.all(
    (settings.attachments ?? []).map(async (file) => ({
      filename: basename(file),
      content: await readNamedFile(path(file)),
    })),
  )
  let socket: Socket | undefined
  const transport = createTransport({
    host,
    port,
    secure: use_tls && port === IMPLICIT_TLS_PORT,
    requireTLS: use_tls,
    ignoreTLS: !use_tls,
    ...(username !== undefined && { auth: { user: username, pass: password ?? '' } }),
    // The socket is ours so that a timeout can close it.
    getSocket(_: unknown, done: (error: Error | null, options?: { connection: Socket }) => void) {
      const connection = connect({ host, port, signal }, () =>
        done(null, { connection: connection.off('error', done) }),
      )
      socket = connection.once('error', done).on('error', () => undefined)
    },
  })
  const sent = await transport
    .sendMail({ from: from_addr ?? username, to, subject, text: body, attachments })
    .catch((cause: Error & { code?: string }) => {
      const hint =
        cause.code === 'ETLS' ? 'If the server has no TLS, and the network is yours, set use_tls: false.' : undefined
      throw problem(`cannot send through ${host}:${port}: ${cause.message || cause.code}`, { hint }, { cause })
    })
    .finally(() => socket?.destroy())
  if (sent.rejected.length > 0)
    throw problem(
      `${host} refused ${listed(sent.rejected.map(String))}, and took the message for ${listed(sent.accepted.map(String))}`,
    )
  return { output: sent.messageId }
}
