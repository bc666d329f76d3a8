// The entry point of a child process, which runs the tasks that the server sends it.
import { diagnosticsOf } from '../../core/diagnostics/diagnostic.ts'
import { killGroup } from './kill-group.ts'
import type { FromChild, TaskContext, ToChild } from './messages.ts'
import { TASKS } from './tasks.ts'

const running = new Map<number, { controller: AbortController; commit?: () => void }>()

const send = (message: FromChild): void => void process.send?.(message, () => undefined)

async function start({ id, task, input }: Extract<ToChild, { kind: 'start' }>): Promise<void> {
  const controller = new AbortController()
  const { signal } = controller
  running.set(id, { controller })
  const context: TaskContext = {
    signal,
    onEvent: (event) => send({ id, kind: 'event', event }),
    beforeCommit: () =>
      new Promise((commit, refuse) => {
        signal.throwIfAborted()
        signal.addEventListener('abort', () => refuse(signal.reason))
        running.set(id, { controller, commit })
        send({ id, kind: 'claim' })
      }),
  }
  try {
    const result = await TASKS[task](input as never, context)
    send({ id, kind: 'done', result, memory: process.memoryUsage.rss() })
  } catch (error) {
    send({ id, kind: 'failed', diagnostics: diagnosticsOf(error), memory: process.memoryUsage.rss() })
  }
  running.delete(id)
}

process.on('message', (message: ToChild) => {
  if (message.kind === 'start') void start(message)
  else if (message.kind === 'commit') running.get(message.id)?.commit?.()
  else running.get(message.id)?.controller.abort(new Error('cancelled'))
})

// The server has gone. Nothing may go on unwatched, and an unfinished record now reads `interrupted`.
process.on('disconnect', () => {
  for (const { controller } of running.values()) controller.abort(new Error('the server has stopped'))
  killGroup(process.pid)
})
