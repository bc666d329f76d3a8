/** Kills a child of the server, and the processes that it started. */
export function killGroup(pid: number, signal: NodeJS.Signals = 'SIGKILL'): void {
  try {
    if (process.platform === 'win32') process.kill(pid, 'SIGKILL')
    else process.kill(-pid, signal)
  } catch {
    // It has ended by itself.
  }
}
