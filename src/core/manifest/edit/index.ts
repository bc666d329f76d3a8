/**
 * Edits of a YAML text that leave the rest of it as it is: comments, quoting, order, line ends, and block, flow or
 * JSON style. Each takes a text and gives a text, and throws a `HydraError` if the text does not parse.
 */
export {
  inBlockStyle,
  insertEntries,
  insertItems,
  readValue,
  removeItems,
  removeValue,
  renameKey,
} from './entries.ts'
export { fragmentAt, fragmentOf, parseFragment } from './fragments.ts'
export { setValue } from './set-value.ts'
export {
  entriesOf,
  Fragment,
  isSame,
  itemsOf,
  type Path,
  plainValue,
  spelledValue,
  spelling,
  valueIn,
  type Writable,
} from './values.ts'
