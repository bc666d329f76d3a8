import type { Load, Target } from '../connectors/connector.ts'
import { quoted } from '../core/diagnostics/wording.ts'
import type { Abilities, LoadMode, LoadSettings, WriteMode } from '../core/endpoints/endpoint.ts'
import { requireValues } from '../core/relation/checks.ts'
import type { SourceTable } from '../core/relation/node.ts'
import { type Relation, withoutRows } from '../core/relation/relation.ts'
import { requireColumn, requireColumns, type StepContext } from '../core/relation/step.ts'
import { nameFinder } from '../core/values/field.ts'
import { trackedColumns } from './history.ts'
import { matchColumns } from './match-columns.ts'
import { looksForMissing } from './missing-rows.ts'
import { VALID_FROM, VALID_TO, withOwnColumns } from './own-columns.ts'
import { lastOfEachKey } from './repeated-keys.ts'

export interface KeyedSettings extends LoadSettings {
  /** Set when `key` was left out, and is the source's primary key. */
  readonly isKeyInferred?: boolean | undefined
  /** Set when the target's columns are to be widened as the source's are. */
  readonly followsSource?: boolean | undefined
}

const WRITE_MODES: Readonly<Record<LoadMode, WriteMode>> = {
  append: 'append',
  replace: 'replace',
  upsert: 'upsert',
  history: 'upsert',
  recreate: 'replace',
  replace_partitions: 'append',
}

/** Whether the load depends on what the target holds now. */
export function needsTarget(rows: Relation | undefined, { mode }: LoadSettings, abilities: Abilities): boolean {
  const { replaceKeepsColumns, replaceKeepsTypes = false } = abilities
  if (rows?.columns.length === 0) return true
  return mode === 'replace' ? replaceKeepsColumns || replaceKeepsTypes : mode !== 'recreate'
}

/**
 * What a destination is to be given, as far as that can be told without the target's rows: `reconcile` does the rest.
 * Undefined when there is nothing to give: a source with no rows has no columns either, and a target cannot be made
 * of none.
 */
export function planLoad(
  given: Relation,
  target: Target | undefined,
  settings: KeyedSettings,
  abilities: Abilities,
  step: StepContext,
): Load | undefined {
  const { mode: stated } = settings
  const mode = WRITE_MODES[stated]
  if (given.columns.length === 0) {
    if (target && mode === 'replace')
      return { rows: withoutRows(target.fields), mode, key: [], target, added: [], step }
    const find = nameFinder(target?.fields ?? [])
    const key = (settings.key ?? []).flatMap((name) => find(name) ?? [])
    if (!looksForMissing(settings) || key.length === 0) return undefined
    return planLoad(withoutRows(key), target, { ...settings, track: undefined }, abilities, step)
  }
  const input = withOwnColumns(given, settings, step)
  if (stated === 'history' && target?.fields.length) requireVersioned(target, step)
  const { rows, added } = !target
    ? { rows: input, added: [] }
    : mode === 'replace' && abilities.replaceKeepsTypes
      ? matchColumns(input, sameNamed(target, input), { ...settings, on_new_column: 'add' }, abilities, step)
      : matchColumns(input, target.fields, settings, abilities, step)
  const untouched = rows.columns.length === input.columns.length ? wholeSource(input) : undefined
  requireColumns(rows, settings.partition_by ?? [], step)
  const partitionTypes = requireColumns(input, settings.partition_by ?? [], step).map(({ type }) => type)
  const isRecreated = stated === 'recreate'
  const load: Load = { rows, mode, isRecreated, key: [], target, added, step, untouched, partitionTypes }
  if (!settings.key) return load

  const key = requireColumns(rows, settings.key, step)
  const names = key.map(({ name }) => name)
  const lacking = target?.fields.length ? names.find((name) => added.some((field) => field.name === name)) : undefined
  if (lacking) throw step.error(`the target has no key column ${quoted(lacking)}`, { at: lacking })
  const keyed = requireValues(rows, key, ({ name }, place) =>
    step.error(`the key ${quoted(name)} is null in a row${place}`, {
      at: name,
      hint: 'Filter such rows out, or fill the key, before the upsert.',
    }),
  )
  if (stated === 'history') trackedColumns(rows, names, settings, step)
  return {
    ...load,
    rows: lastOfEachKey(keyed, key, step, !settings.isKeyInferred),
    withRepeats: keyed,
    key: stated === 'history' ? [...names, requireColumn(rows, VALID_FROM, step).name] : names,
  }
}

/** Nobody knows since when the rows of any other target have been true. */
function requireVersioned({ fields }: Target, step: StepContext): void {
  const lacking = [VALID_FROM, VALID_TO].find((name) => !nameFinder(fields)(name))
  if (!lacking) return
  throw step.error(`the target has no column ${quoted(lacking)}, so it holds no history`, {
    hint: 'Name a new target, which mode: history then creates.',
  })
}

const sameNamed = ({ fields }: Target, { columns }: Relation): Target['fields'] => {
  const names = new Set(columns.map(({ name }) => name))
  return fields.filter(({ name }) => names.has(name))
}

/** The source, if these are all its rows and columns, unchanged and in their order. */
function wholeSource({ node, columns, order }: Relation): SourceTable | undefined {
  if (node.kind !== 'scan' || order !== 'flow' || columns.length !== node.places.size) return undefined
  return columns.every(({ slot }, index) => slot === node.slots[index]) ? node.source : undefined
}
