import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import type { Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { HAS_PROCESS_GROUPS, killGroup } from '../../engine/kill-group.ts'

const GRACE_MILLISECONDS = 1000

/** Leaves a watcher in the group. If descriptor 3 closes with no word, we have died, and it kills the group. */
const WATCHED = `( (trap '' TERM; read _ <&3 || kill -KILL 0) >/dev/null 2>&1 & ); exec "$@" 3<&-`

/** On Linux: the groups below `root`. Programs such as `timeout` and `setsid` start one of their own. */
function groupsBelow(root: number): Set<number> {
  const all = (process.platform === 'linux' ? readdirSync('/proc') : [])
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const [, parent, group = 0, session] = readFileSync(`/proc/${pid}/stat`, 'utf8')
          .replace(/^.*\) /s, '')
          .split(' ')
          .map(Number)
        return [{ pid: Number(pid), parent, group, session }]
      } catch {
        return []
      }
    })
  const found = new Set(all.filter(({ session }) => session === root))
  for (const { pid } of found) for (const other of all) if (other.parent === pid) found.add(other)
  return new Set([root, ...Array.from(found, ({ group }) => group).filter((group) => group > 1)])
}

function signalGroups(groups: Iterable<number>, signal: NodeJS.Signals): void {
  for (const pid of groups) killGroup({ pid }, signal)
}

/** A program, and every process that it starts. */
export class ProcessTree {
  readonly child: ChildProcess

  constructor(program: string, args: readonly string[], options: Pick<SpawnOptions, 'cwd' | 'env'>) {
    this.child = !HAS_PROCESS_GROUPS
      ? spawn(program, args, { ...options, stdio: ['ignore', 'pipe', 'pipe'], windowsHide: true })
      : spawn('/bin/sh', ['-c', WATCHED, 'hydra', program, ...args], {
          ...options,
          stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
          detached: true,
        })
  }

  /** Its exit code or signal, once its output has closed too. If `signal` is aborted first, it is stopped. */
  async ended(signal: AbortSignal): Promise<number | string> {
    const { child } = this
    const watcher = (child.stdio[3] as Writable | undefined)?.on('error', () => undefined)
    const outputs = [child.stdout, child.stderr].flatMap((stream) => stream ?? [])
    try {
      const [[code, killer]] = await Promise.all([
        once(child, 'exit', { signal }),
        ...outputs.map((stream) => once(stream, 'close', { signal })),
      ])
      watcher?.end('\n')
      return code ?? killer
    } catch (error) {
      await this.#stop()
      for (const stream of [...outputs, watcher]) stream?.destroy()
      throw error
    }
  }

  async #stop(): Promise<void> {
    const { child } = this
    const { pid } = child
    if (pid === undefined) return
    if (!HAS_PROCESS_GROUPS) return killGroup(child)
    const groups = groupsBelow(pid)
    signalGroups(groups, 'SIGTERM')
    if (child.exitCode === null && child.signalCode === null)
      await Promise.race([once(child, 'exit'), sleep(GRACE_MILLISECONDS, undefined, { ref: false })])
    signalGroups([...groups, ...groupsBelow(pid)], 'SIGKILL')
  }
}
