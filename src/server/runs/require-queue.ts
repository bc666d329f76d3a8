import { Refusal } from '../../project/refusal.ts'
import type { Services } from '../services.ts'

/** Refuses a run that the queue could not take, so that its caller can try again. */
export async function requireQueue(queue: Services['queue']): Promise<void> {
  await queue?.check().catch(({ message }: Error) => Promise.reject(new Refusal('busy', message)))
}
