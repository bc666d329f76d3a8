import type { StoreContext } from './store.ts'

const REPORT_MILLISECONDS = 200

/** Gives a function that is told of bytes as they arrive or leave, and reports the progress now and then. */
export function transferProgress(total: number, emit: StoreContext['emit']): (count: number) => void {
  let done = 0
  let reportedAt = Date.now()
  return (count) => {
    done += count
    if (Date.now() - reportedAt < REPORT_MILLISECONDS) return
    reportedAt = Date.now()
    emit({ kind: 'progress', fraction: Math.min(1, done / (total || 1)) })
  }
}
