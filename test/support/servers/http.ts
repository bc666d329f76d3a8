import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'

/** An answer with a status and headers of its own. Text and bytes are sent as they are, anything else as JSON. */
export const reply =
  (status, body = '', headers = {}) =>
  (response) => {
    response.writeHead(status, { 'content-type': 'application/json', ...headers })
    response.end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body))
  }

/**
 * A server on loopback for one test, which keeps the requests that it has `seen`. `answer(request, nth)` gives the
 * body of a 200, or a function that writes the response.
 */
export async function startHttp(answer) {
  const seen = []
  const server = createServer(async (incoming, response) => {
    const { method, headers, url } = incoming
    const { pathname, searchParams } = new URL(url, 'http://localhost')
    const request = { method, headers, url, path: pathname, query: Object.fromEntries(searchParams) }
    Object.assign(request, { at: performance.now(), body: await text(incoming) })
    const result = await answer(request, seen.push(request))
    ;(typeof result === 'function' ? result : reply(200, result))(response)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => server.close().closeAllConnections()
  onTestFinished(close)
  return { url: `http://127.0.0.1:${server.address().port}`, seen, close }
}
