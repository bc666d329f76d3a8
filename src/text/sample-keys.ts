import type { KeySample } from '../core/relation/node.ts'
import { LENGTH_MASK, LONGEST_CODED } from './kernel/codes.ts'
import { ownKernel } from './kernel.ts'
import { IndexedPiece } from './piece.ts'
import type { TextPart } from './text-table.ts'

const FIRST_ROWS = 3000
const FIRST_BYTES = 1 << 19
const LAST_BYTES = 1 << 13
const MOST_TEXTS = 32

/** Guesses what these columns hold. Ids that grow through a file show in its last rows, so those are looked at too. */
export function sampleKeys(parts: readonly TextPart[], places: readonly number[]): KeySample | undefined {
  const [first, last] = [parts[0], parts.at(-1)]
  const head = first && keysIn(first, first.start, places)
  if (!last || !head || head.keys.length === 0) return undefined
  const tail = keysIn(last, Math.max(last.start, last.end - LAST_BYTES), places)
  const numbers = head.keys.concat(tail.keys).filter(Boolean).map(Number)
  const counts = countRuns(head.keys)
  const bytes = parts.reduce((sum, { start, end }) => sum + end - start, 0)
  return {
    rows: (head.keys.length * bytes) / head.bytes,
    keys: distinctKeys(counts),
    least: Math.min(...numbers),
    greatest: Math.max(...numbers),
    texts: fewTexts(counts, tail.keys),
  }
}

/** A text that was seen only once, or only in the last rows, suggests that there are others which were not seen. */
function fewTexts(counts: ReadonlyMap<string, number>, last: readonly string[]): string[] | undefined {
  if (counts.size > MOST_TEXTS || last.some((text) => !counts.has(text))) return undefined
  const texts = [...counts.keys()].filter(Boolean)
  const isUsual = (text: string): boolean => counts.get(text) !== 1 && Buffer.byteLength(text) <= LONGEST_CODED
  return texts.every(isUsual) ? texts : undefined
}

function keysIn(part: TextPart, from: number, places: readonly number[]): { keys: string[]; bytes: number } {
  const { source, dialect, width, start, end, columns } = part
  const [kernel, to, isGuess] = [ownKernel(), Math.min(end, from + FIRST_BYTES), from > start]
  const piece = new IndexedPiece(kernel, { source, dialect, width, from, to, end, isGuess, mostRows: FIRST_ROWS })
  try {
    const [{ bytes, words }, { summary, stride }] = [kernel, piece]
    const keys = new Array<string>(summary.rows).fill('')
    for (const column of places.map((place) => columns[place])) {
      if (typeof column !== 'number') continue
      for (let row = 0, at = piece.cell(column) / 4; row < keys.length; row++, at += stride / 4) {
        const text = words[at] as number
        keys[row] += bytes.toString('utf8', text, text + ((words[at + 1] as number) & LENGTH_MASK))
      }
    }
    return { keys, bytes: summary.next - summary.start }
  } finally {
    piece.release()
  }
}

/** A run of one key counts once, since it says that the rows are sorted, and not that the keys are few. */
function countRuns(keys: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>()
  for (let row = 0; row < keys.length; row++) {
    const key = keys[row] as string
    if (key !== keys[row - 1]) counts.set(key, (counts.get(key) ?? 0) + 1)
  }
  return counts
}

/** Chao's estimate for the whole from a sample, which goes by the keys that were seen just once and just twice. */
function distinctKeys(counts: ReadonlyMap<string, number>): number {
  const all = [...counts.values()]
  const [once = 0, twice = 0] = [1, 2].map((times) => all.filter((count) => count === times).length)
  return counts.size + (once * (once - 1)) / (2 * (twice + 1))
}
