/** Buckets of S3, and of whatever speaks its protocol. */
import { problem } from '../../core/diagnostics/diagnostic.ts'
import { s3Settings } from '../../core/endpoints/stores.ts'
import { Semaphore } from '../../storage/semaphore.ts'
import { changedByOther } from '../errors.ts'
import { ownSettings, placeForCopy } from '../remote.ts'
import type { OpenStore, StoredFile } from '../store.ts'
import { Bucket } from './bucket.ts'
import { claimObject } from './claim.ts'
import { REQUESTS_AT_ONCE } from './client.ts'
import { download } from './download.ts'
import { hasFolder, listFolder } from './list.ts'
import { moveObject, removeVersion } from './move.ts'
import { storedFile } from './objects.ts'

const namesFolder = (path: string): boolean => path === '' || path.endsWith('/')

export const openStore: OpenStore = (root, settings, context) => {
  const name = root.slice('s3://'.length)
  if (name.includes('@'))
    throw problem('an address of S3 cannot hold keys', {
      hint: 'Give them in connection.store, or in the AWS variables.',
    })
  const bucket = new Bucket(name, ownSettings(s3Settings, settings, root), context)
  const downloads = new Semaphore(REQUESTS_AT_ONCE)

  async function find(path: string): Promise<StoredFile | 'folder' | undefined> {
    const head = namesFolder(path) ? undefined : await bucket.head(path)
    if (head) return storedFile(path, head.ContentLength, head.LastModified, head.ETag)
    return (await hasFolder(bucket, path)) ? 'folder' : undefined
  }

  return {
    showsUnfinishedFiles: false,
    address: (path) => bucket.address(path),
    stat: (path) => bucket.trying('read', path, () => find(path)),
    list: (folder, request) => listFolder(bucket, folder, request),

    async fetch(file, onBytes) {
      const path = await placeForCopy(file.path, context.scratch)
      await bucket.trying('read', file.path, () => download(bucket, file, path, downloads, onBytes))
      return { path }
    },

    async inspectTarget(path) {
      const found = namesFolder(path) ? 'folder' : await bucket.trying('write', path, () => find(path))
      if (found === 'folder') throw problem(`cannot write ${bucket.address(path)}: it is a folder`)
      return found
    },

    claim: (path, engine) => claimObject(bucket, path, engine),
    move: (file, to) => bucket.trying('move', file.path, () => moveObject(bucket, file, to, { replaces: false })),

    async moveOver(file, to) {
      const isMoved = await bucket.trying('write', to, () => moveObject(bucket, file, to, { replaces: true }))
      if (!isMoved) throw changedByOther(bucket.address(to))
    },

    remove: (Key, version) =>
      bucket.trying('remove', Key, async () => {
        if (version !== undefined) return removeVersion(bucket, Key, version)
        await bucket.call((s3, options) => s3.deleteObject({ Bucket: name, Key }, options))
      }),

    close: () => bucket.close(),
  }
}
