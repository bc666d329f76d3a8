/** A partitioned folder as one table, which a load is matched to. */
import type { ConnectorContext, SourceRows, Target } from '../../connectors/connector.ts'
import { nameFinder, pairByName } from '../../core/values/field.ts'
import { STR } from '../../core/values/types.ts'
import { combineRows } from '../../files/combine.ts'
import type { DataFile, ExistingFile, FileField } from '../../files/format.ts'
import { newestFirst } from '../../files/partitioned-folder.ts'
import { partitionValues } from '../../files/path-columns.ts'
import type { MatchedFile } from '../../stores/store.ts'

/** Each may have to be downloaded, and a column that is truly new is in none of them. */
const MOST_SEARCHED = 100

export interface FolderFiles {
  readonly files: readonly MatchedFile[]
  /** Whether its format gives each column one type. */
  readonly isTyped: boolean
  fetch(files: readonly MatchedFile[]): Promise<Promise<DataFile>[]>
  inspect(file: DataFile): Promise<ExistingFile | undefined>
}

/**
 * Hydra gives each file that it writes all the folder's columns, so the newest file has them all. Another tool's may
 * not, so a column that the newest lacks is looked for in the older ones.
 */
export async function describeFolder(folder: FolderFiles, context: ConnectorContext): Promise<Target | undefined> {
  const byAge = newestFirst(folder.files)
  const [newest] = byAge
  if (!newest) return undefined
  const unseen = byAge.filter(isFilled).slice(0, MOST_SEARCHED)
  const levels = partitionValues(newest.label).map(([name]) => ({
    name,
    type: STR,
    isInPath: true,
    takesAnyType: true,
  }))
  let own: readonly FileField[] = []

  async function lookAtNext(): Promise<void> {
    const [copy] = await folder.fetch(unseen.splice(0, 1))
    own = merged(own, (copy && (await folder.inspect(await copy))?.fields) ?? [])
  }

  function target(): Target {
    const inFiles = pairByName(levels, own)
    const fields = [...own, ...levels.filter((level) => !inFiles.has(level))]
    return { fields, read: () => readAll(folder, fields, context), lookFor }
  }

  async function lookFor(names: readonly string[]): Promise<Target> {
    const lacksSome = (): boolean =>
      !names.every(nameFinder(target().fields.filter((field) => !folder.isTyped || hasKnownType(field))))
    // A file that is damaged, or that another run has just replaced, is no reason to stop a load of other partitions.
    while (unseen.length > 0 && lacksSome()) await lookAtNext().catch(() => context.signal.throwIfAborted())
    return target()
  }

  await lookAtNext()
  return target()
}

const isFilled = ({ size }: MatchedFile): boolean => size > 0
const hasKnownType = ({ isAllNull }: FileField): boolean => !isAllNull

function merged(newer: readonly FileField[], older: readonly FileField[]): FileField[] {
  const pairs = pairByName(newer, older)
  const paired = new Set(pairs.values())
  const typed = newer.map((field) =>
    hasKnownType(field) ? field : { ...(pairs.get(field) ?? field), name: field.name },
  )
  return [...typed, ...older.filter((field) => !paired.has(field))]
}

/** The columns are spelled as in `fields`, whichever file has them first. */
async function readAll(folder: FolderFiles, fields: Target['fields'], context: ConnectorContext): Promise<SourceRows> {
  const copies = await folder.fetch(folder.files.filter(isFilled))
  const parts = []
  for (const copy of copies) parts.push(await ((await folder.inspect(await copy)) as ExistingFile).read())
  const rows = combineRows(parts, await Promise.all(copies), context)
  const pairs = pairByName(rows.fields, fields)
  return { ...rows, fields: rows.fields.map((field) => ({ ...field, name: pairs.get(field)?.name ?? field.name })) }
}
