import { type ChildProcess, spawnSync } from 'node:child_process'

/** If so, start a process `detached` to give it a group of its own. On Windows, that would give it a console. */
export const HAS_PROCESS_GROUPS = process.platform !== 'win32'

type Leader = Pick<ChildProcess, 'pid'> & Partial<Pick<ChildProcess, 'exitCode' | 'signalCode'>>

/** Ends a process, and those that it started. Windows finds them only while it lives, and then gives its id away. */
export function killGroup({ pid, exitCode, signalCode }: Leader, signal: NodeJS.Signals = 'SIGKILL'): void {
  if (pid === undefined) return
  try {
    if (HAS_PROCESS_GROUPS) process.kill(-pid, signal)
    else if (typeof exitCode !== 'number' && !signalCode)
      spawnSync('taskkill', ['/pid', String(pid), '/T', '/F'], { stdio: 'ignore', windowsHide: true })
  } catch {
    // Nothing of the group is left.
  }
}
