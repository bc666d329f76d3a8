import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { FastifyInstance } from 'fastify'
import { Refusal } from '../project/refusal.ts'

/** Serves Studio's built files, if they are there, and says whether it does. They hold no data, so they need no token. */
export async function addStudio(app: FastifyInstance, folder: string | undefined): Promise<boolean> {
  const isServed = folder !== undefined && existsSync(join(folder, 'index.html'))
  if (isServed) {
    await app.register(import('@fastify/static'), { root: folder, cacheControl: false })
    // The name of each asset holds a digest of its content.
    app.addHook('onSend', async ({ url }, reply) => {
      if (url.startsWith('/assets/') && reply.statusCode === 200)
        reply.header('cache-control', 'max-age=31536000, immutable')
    })
  }
  app.setNotFoundHandler(({ method, url }, reply) => {
    // Studio has paths of its own, which all open its one page.
    if (isServed && /^(?:GET|HEAD)$/.test(method) && !/^\/(?:assets|hooks)\//.test(url))
      return reply.sendFile('index.html')
    throw new Refusal('not-found', 'there is nothing here: the API is under /api')
  })
  return isServed
}
