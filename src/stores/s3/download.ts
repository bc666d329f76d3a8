import { createWriteStream } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import type { Readable } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import { isOutOfRoom } from '../../storage/file-errors.ts'
import type { Semaphore } from '../../storage/semaphore.ts'
import { changedWhileRead } from '../errors.ts'
import { inParts } from '../remote.ts'
import type { StoredFile } from '../store.ts'
import type { Bucket } from './bucket.ts'
import { ATTEMPTS, PARTS, statusOf } from './client.ts'
import { versionOf } from './objects.ts'

/** Copies this version of an object to `path`. Each request takes one of the `requests`. */
export async function download(
  bucket: Bucket,
  file: StoredFile,
  path: string,
  requests: Semaphore,
  onBytes: (count: number) => void,
): Promise<void> {
  if (file.size > PARTS.partSize) await writeFile(path, '')
  await inParts(file.size, PARTS, async (start, length) => {
    await requests.run(() => downloadPart(bucket, file, path, start, length))
    onBytes(length)
  })
}

/** The SDK repeats a request that gets no reply, but not one whose reply breaks off. */
async function downloadPart(
  bucket: Bucket,
  file: StoredFile,
  path: string,
  start: number,
  length: number,
): Promise<void> {
  const isWhole = length === file.size
  const Range = isWhole ? undefined : `bytes=${start}-${start + length - 1}`
  const request = { Bucket: bucket.name, Key: file.path, IfMatch: file.version, Range }
  const { signal } = bucket
  for (let attempt = 1; ; attempt++) {
    const reply = await bucket
      .call((s3, options) => s3.getObject(request, options))
      .catch((error: unknown) => {
        throw [404, 412].includes(statusOf(error) ?? 0) ? changedWhileRead(bucket.address(file.path)) : error
      })
    const body = reply.Body as Readable
    if (versionOf(reply) !== file.version) {
      body.destroy()
      throw changedWhileRead(bucket.address(file.path))
    }
    const copy = createWriteStream(path, { flags: isWhole ? 'w' : 'r+', start })
    try {
      await pipeline(body, copy, { signal })
      if (copy.bytesWritten === length) return
      throw new Error(`the server sent ${copy.bytesWritten} bytes in place of ${length}`)
    } catch (error) {
      if (attempt === ATTEMPTS || isOutOfRoom(error)) throw error
      await sleep(50 * 2 ** attempt, undefined, { signal })
    }
  }
}
