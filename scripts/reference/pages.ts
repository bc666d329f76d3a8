import * as z from 'zod'
import { ACTIONS } from '../../src/core/actions/index.ts'
import { ENDPOINTS } from '../../src/core/endpoints/index.ts'
import { FUNCTION_GROUPS } from '../../src/core/expression/functions/index.ts'
import { PANDAS_SPELLINGS } from '../../src/core/expression/pandas.ts'
import {
  stepIdentity,
  stepPolicies,
  triggerSettings,
  workflowSettings,
} from '../../src/core/manifest/workflow-settings.ts'
import { OPERATIONS } from '../../src/core/operations/index.ts'
import type { Operation } from '../../src/core/operations/operation.ts'
import { type FieldShape, fieldsOf, shapeOf } from '../../src/core/settings/fields.ts'

const GENERATED = '<!-- Written by `npm run docs` from the definitions in src/core. Edit those. -->'
const FAMILIES = ['Choose', 'Change', 'Reshape', 'Combine', 'Escape', 'Advanced']

const code = (text: unknown): string => `\`${text}\``
const page = (title: string, ...blocks: (string | undefined)[]): string =>
  `${[GENERATED, `# ${title}`, ...blocks.filter(Boolean)].join('\n\n')}\n`

function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n')
}

/** The maps of settings directly inside a setting, and the suffix that stands for the way there. */
function inner({ schema }: FieldShape): [string, z.ZodObject][] {
  if (schema instanceof z.ZodObject) return [['', schema]]
  if (schema instanceof z.ZodArray) return inner(shapeOf(schema.element))
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => inner(shapeOf(option)))
  return schema instanceof z.ZodMap ? inner(shapeOf(schema.valueType)).map(([suffix, map]) => [`.*${suffix}`, map]) : []
}

function keyRows(shape: FieldShape, path = ''): string[][] {
  return inner(shape).flatMap(([suffix, map]) =>
    Array.from(fieldsOf(map), ([name, field]) => {
      const key = `${path}${suffix}${path && '.'}${name}`
      const { help, isRequired, defaultValue, schema } = field
      const choices = schema instanceof z.ZodEnum ? ` One of ${schema.options.map(code).join(', ')}.` : ''
      const shown = Array.isArray(defaultValue) ? defaultValue[0] : defaultValue
      const own = help
        ? [
            [
              code(key),
              isRequired ? 'required' : shown === undefined || typeof shown === 'object' ? '' : code(shown),
              help + choices,
            ],
          ]
        : []
      // A stream's keys are explained once, at the top of the page.
      return name === 'right' ? own : [...own, ...keyRows(field, key)]
    }).flat(),
  )
}

const keyTable = (...schemas: z.ZodType[]): string =>
  table(
    ['Key', 'Default', 'Meaning'],
    schemas.flatMap((schema) => keyRows(shapeOf(schema))),
  )

function operationSection({ name, aliases, summary, details, settings, example }: Operation): string {
  const tables = [
    ['input', example.input],
    ['other', example.other],
    ['result', example.output],
  ].flatMap(([title, csv]) => (csv ? [[`${title}:`, ...csv.trimEnd().split('\n')]] : []))
  const widths = tables.map((lines) => Math.max(...lines.map((line) => line.length)) + 4)
  const sideBySide = Array.from({ length: Math.max(...tables.map(({ length }) => length)) }, (_, row) =>
    tables
      .map((lines, index) => (lines[row] ?? '').padEnd(widths[index] ?? 0))
      .join('')
      .trimEnd(),
  )
  return [
    `### ${name}`,
    [summary, aliases && `Also written ${aliases.map(code).join(', ')}.`, details].filter(Boolean).join(' '),
    keyTable(settings),
    ['```yaml', ...example.steps.map((step) => `- ${step}`), '```'].join('\n'),
    ['```text', ...sideBySide, '```'].join('\n'),
  ].join('\n\n')
}

function operationsPage(): string {
  const families = FAMILIES.map((family) => ({
    family,
    operations: OPERATIONS.filter((operation) => operation.family === family),
  }))
  return page(
    'Operations',
    "Rows keep their order and columns their place, unless an operation says otherwise. Wherever a list is expected, one bare value will do. `right` is a source's name, or `{from: NAME, steps: […]}` to transform that stream first. A test runs each example on this page.",
    table(
      ['Family', 'Operations'],
      families.map(({ family, operations }) => [
        family,
        operations.map(({ name }) => `[${name}](#${name})`).join(', '),
      ]),
    ),
    ...families.flatMap(({ family, operations }) => [`## ${family}`, ...operations.map(operationSection)]),
  )
}

function settingsPage(): string {
  const sections = ENDPOINTS.map(({ label, type, aliases = [], source, destination }) => {
    const sides = [source, destination].map((side) => ('refusal' in side ? [] : keyRows(shapeOf(side))))
    const rows = new Map(sides.flat().map((row) => [row.join(), row]))
    const usedBy = (key: string): string =>
      ['source', 'destination'].filter((_, side) => sides[side]?.some((row) => row.join() === key)).join(', ')
    const body = Array.from(rows, ([key, [name = '', ...rest]]) => [
      name,
      usedBy(key).replace('source, destination', 'both'),
      ...rest,
    ])
    return `## ${label}\n\n${[type, ...aliases].map((name) => code(`type: ${name}`)).join(' or ')}\n\n${table(['Key', 'In', 'Default', 'Meaning'], body)}`
  })
  return page('Connector settings', 'Every key of every source and destination.', ...sections)
}

function workflowPage(): string {
  return page(
    'Workflow settings',
    'Every key of a [workflow](workflows.md), its trigger, its steps and their actions.',
    '## Workflow',
    'These stand under `workflow`, beside `trigger` and `steps`.',
    keyTable(workflowSettings),
    '## Trigger',
    keyTable(triggerSettings),
    '## Step',
    "A step also takes `params`: its action's settings, or values for its job's declared parameters.",
    keyTable(stepIdentity, stepPolicies),
    '## Actions',
    ...ACTIONS.flatMap(({ name, help, settings }) => [`### ${name}`, help, keyTable(settings)]),
  )
}

function functionsPage(): string {
  const spellings = (name: string): string =>
    [...PANDAS_SPELLINGS].flatMap(([method, target]) => (target === name ? code(`x.${method}`) : [])).join(', ')
  const groups = Object.entries(FUNCTION_GROUPS).map(([title, group]) => {
    const rows = Object.entries(group).map(([name, { parameters, help }]) => [
      code(`${name}(${parameters})`),
      help,
      spellings(name),
    ])
    return `## ${title}\n\n${table(['Function', 'Gives', 'As in pandas'], rows)}`
  })
  return page(
    'Functions',
    'For use in [expressions](expressions.md). Unless a function says otherwise, a null argument gives null, and makes a test false.',
    ...groups,
  )
}

export function referencePages(): Record<string, string> {
  return {
    operations: operationsPage(),
    settings: settingsPage(),
    'workflow-settings': workflowPage(),
    functions: functionsPage(),
  }
}
