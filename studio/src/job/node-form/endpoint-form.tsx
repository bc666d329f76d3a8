import { useRef, useState } from 'react'
import type * as z from 'zod'
import { FileControl } from '../../files/file-control.tsx'
import { Field, Fields, type FormField, fieldValue, formFields, More, withField } from '../../forms/fields.tsx'
import { SuggestingControl } from '../../forms/scalars.tsx'
import type { Settings, Value } from '../../forms/values.ts'
import { Segmented } from '../../ui/choices.tsx'
import { fittedToMode, graphOf, isFileType, settingsOfMode } from '../model/index.ts'
import { registry } from '../model/registry.ts'
import { ConnectionChoice } from './connection-choice.tsx'
import { ConnectionTest, useConnectionTest } from './connection-test.tsx'
import { DROP_FOLDER_KEYS, DropFolderChoice, dropFolderHelp, isDropFolder, mayBeDropFolder } from './drop-folder.tsx'
import { FilePath } from './file-path.tsx'
import type { NodeFormProps } from './node-dialog.tsx'
import { Sheet } from './sheet.tsx'
import { storeField } from './store-field.ts'
import { TablePicker } from './table-picker.tsx'

const SOURCES = [
  { value: 'table', label: 'Table' },
  { value: 'tables', label: 'Many tables' },
  { value: 'query', label: 'SQL query' },
] as const
const TABLES_HELP =
  'Names, or patterns such as `*` and `sales.*`. One that starts with `!` leaves tables out. The preview shows the first table.'
type From = (typeof SOURCES)[number]['value']

/** Hands out a schema's fields by key, and remembers which are left for More. */
function fieldPicker(schema: z.ZodObject, settings: Settings) {
  const isNamed = typeof settings.get('connection') === 'string'
  const all = formFields(schema, ['connection', 'extract', 'load']).filter(
    ({ key }) => !(isNamed && key.startsWith('connection.')),
  )
  const left = new Map(all.map((field) => [field.key, field]))
  const isSet = (key: string): boolean => fieldValue(settings, key) !== undefined
  const take = (key: string, shape?: Partial<FormField['shape']>, rest?: Partial<FormField>): FormField[] => {
    const field = left.get(key)
    left.delete(key)
    return field ? [{ ...field, ...rest, shape: { ...field.shape, ...shape } }] : []
  }
  return { isNamed, isSet, take, left }
}

/** The few fields that most jobs need, with the rest under More. */
export function EndpointForm(props: NodeFormProps) {
  const { draft, document, node, schema, settings, onChange } = props
  const { isNamed, isSet, take, left } = fieldPicker(schema, settings)
  // Judged only as the form opens, so that the field does not move while it is being filled in.
  const [wasPartitioned] = useState(isSet('load.partition_by'))
  const [from, setFrom] = useState<From>(
    isSet('extract.query') ? 'query' : isSet('extract.tables') ? 'tables' : 'table',
  )
  // What a choice has taken out of the settings, to be put back if the choice is taken back.
  const setAside = useRef<{ source: Map<string, Value>; load: Settings }>({ source: new Map(), load: new Map() })
  const test = useConnectionTest(props)
  const section = node.kind === 'source' ? 'extract' : 'load'
  const tableKey = isSet(`${section}.collection`) ? `${section}.collection` : `${section}.table`
  const isDatabase = formFields(schema, ['connection']).some(({ key }) => key === 'connection.database')
  const isDatabaseFile = registry().endpoints.get(node.type)?.place === 'database file'
  const sources = SOURCES.filter(({ value }) => left.has(`extract.${value}`))
  // A pipeline starts from a collection, where an SQL query names its own tables.
  const isPipeline = left.has('extract.collection')

  const drawFile: FormField['draw'] = (control) => (
    <FileControl {...control} project={draft.source.project} purpose={node.kind === 'source' ? 'open' : 'save'} />
  )
  const first = isDatabaseFile ? take('connection.path', { help: "From the project's root." }, { draw: drawFile }) : []
  const hasManyTables =
    node.kind === 'destination' &&
    graphOf(document).nodes.some((one) => fieldValue(one.settings, 'extract.tables') !== undefined)
  const eachTable = hasManyTables
    ? 'The job reads many tables, so put `{{ table }}` where the name of each belongs.'
    : undefined
  if (isFileType(node.type) && !isNamed) {
    const help = `From the project's root, or an address such as \`s3://bucket/key\`.${node.kind === 'source' ? ' A pattern such as `data/sales_*` reads many files.' : ''}`
    const draw: FormField['draw'] = ({ id }) => <FilePath id={id} form={props} />
    take('connection.base_path')
    first.push(
      ...take(tableKey, { help: eachTable ?? help }, { draw }),
      ...storeField(props, take),
      ...take(`${section}.sheet`, {}, { draw: (control) => <Sheet form={props} control={control} /> }),
      ...take('extract.row_path'),
      ...take('extract.positions'),
    )
  } else {
    const draw: FormField['draw'] = (control) => <SuggestingControl {...control} suggestions={test.tables} />
    const names = test.tables.map(({ name }) => name)
    const [tables, table, query] = [
      take(
        'extract.tables',
        { isRequired: true, help: TABLES_HELP },
        { draw: (control) => <TablePicker {...control} tables={names} /> },
      ),
      take(tableKey, { isRequired: true, help: eachTable }, { draw }),
      take('extract.query', { isRequired: true }),
    ]
    first.push(
      ...(from === 'table' || isPipeline ? table : []),
      ...(from === 'tables' ? tables : []),
      ...(from === 'query' ? query : []),
    )
  }
  if (isDatabase) {
    const address = ['connection.url', 'connection.uri'].filter(isSet).flatMap((key) => take(key, { isRequired: true }))
    const needed = { isRequired: address.length === 0, help: undefined }
    first.push(
      ...address,
      ...take('connection.host', needed, { span: 4 }),
      ...take('connection.port', { help: undefined }, { span: 2 }),
      ...take('connection.database', needed, { span: 3 }),
      ...take(isSet('connection.username') ? 'connection.username' : 'connection.user', needed, { span: 3 }),
      ...take('connection.password', {
        help: 'Write `${ENV:MY_SECRET}`, and define the real value under Environments. A password typed here is moved to `.env`, never into a manifest.',
      }),
    )
  } else {
    const url = isSet('connection.base_url') ? 'connection.base_url' : 'connection.url'
    first.push(...take(url, { isRequired: true }, { placeholder: 'https://' }), ...take('connection.method'))
  }
  // Whatever else a connector cannot do without, as a plug-in's may.
  first.push(
    ...[...left.values()].flatMap(({ key, shape }) => (shape.isRequired && key !== 'load.mode' ? take(key) : [])),
  )
  const ofMode = node.kind === 'destination' ? settingsOfMode(schema, settings) : []
  const isByPartition = fieldValue(settings, 'load.mode') === 'replace_partitions'
  const loading = [
    ...['mode', ...ofMode].flatMap((key) => take(`load.${key}`)),
    ...(isByPartition || wasPartitioned ? take('load.partition_by', { isRequired: isByPartition }) : []),
  ]
  const offersDropFolder = left.has('extract.move_to') && mayBeDropFolder(settings)
  const dropping = isDropFolder(settings)
    ? DROP_FOLDER_KEYS.flatMap((key) => take(key, dropFolderHelp(key, settings)))
    : []

  const choose = (next: typeof from): void => {
    setFrom(next)
    const keyOf = (choice: From): string => (choice === 'table' ? tableKey : `extract.${choice}`)
    const [leaving, arriving] = [keyOf(from), keyOf(next)]
    // A pipeline keeps its collection.
    const staysPut = (key: string): boolean => isPipeline && key === tableKey
    let changed = settings
    if (!staysPut(arriving) && !isSet(arriving))
      changed = withField(changed, arriving, setAside.current.source.get(arriving))
    if (!staysPut(leaving)) changed = withField(changed, leaving, undefined)
    setAside.current.source.set(leaving, fieldValue(settings, leaving))
    onChange(changed)
  }
  const changeLoad = (next: Settings): void => {
    const isSameMode = fieldValue(next, 'load.mode') === fieldValue(settings, 'load.mode')
    const fitted = isSameMode ? undefined : fittedToMode(schema, next, setAside.current.load)
    if (fitted) setAside.current.load = fitted.setAside
    onChange(fitted?.settings ?? next)
  }
  return (
    <>
      {(isNamed || !isFileType(node.type)) && <ConnectionChoice {...props} />}
      {sources.length > 1 && (
        <Field
          label="Data source"
          help={isPipeline ? 'For MongoDB, these are a collection and an aggregation pipeline.' : undefined}
        >
          {() => <Segmented label="Data source" choices={sources} value={from} onChange={choose} />}
        </Field>
      )}
      <Fields fields={first} settings={settings} onChange={onChange} />
      {(isDatabase || isDatabaseFile) && <ConnectionTest test={test} />}
      {offersDropFolder && <DropFolderChoice {...{ settings, onChange }} setAside={setAside.current.source} />}
      {dropping.length > 0 && <Fields fields={dropping} settings={settings} onChange={onChange} />}
      <Fields fields={loading} settings={settings} onChange={changeLoad} />
      <More fields={[...left.values()]} settings={settings} onChange={onChange} />
    </>
  )
}
