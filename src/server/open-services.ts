import { join } from 'node:path'
import type { Workspace } from '../project/workspace.ts'
import { Child } from './children/child.ts'
import { Children, defaultSlots } from './children/children.ts'
import { Pool } from './children/pool.ts'
import { ManifestMasks } from './manifest-masks.ts'
import { Runs } from './runs/runs.ts'
import type { ServerOptions } from './server.ts'
import type { Services } from './services.ts'

const EDITOR_SLOTS = 3

type ServiceOptions = Pick<ServerOptions, 'env' | 'builtFolder' | 'log'> &
  Partial<Pick<ServerOptions, 'slots' | 'queue'>>

/** `key` is what the stand-ins for secrets are derived from. */
export async function openServices(workspace: Workspace, key: string, options: ServiceOptions): Promise<Services> {
  const { env, builtFolder, log, slots = defaultSlots() } = options
  const warn = (message: string): void => log('warning', message)
  const queue = options.queue
    ? new (await import('../workflow/queue/client.ts')).QueueClient(options.queue, warn)
    : undefined
  const entry = join(builtFolder, 'chunks', 'child.js')
  const [runs, children] = [new Runs(), new Children(entry, slots)]
  const editor = new Pool(EDITOR_SLOTS, () => new Child(entry, 0))
  return { workspace, env, masks: new ManifestMasks(key), runs, children, editor, queue, log, warn }
}

/** Runs are cancelled first, so that whoever waits for one is still answered. */
export async function closeServices(services: Services, stopAnswering: () => Promise<unknown>): Promise<void> {
  await services.runs.close()
  await stopAnswering()
  services.children.close()
  services.editor.close()
  await services.queue?.close()
}
