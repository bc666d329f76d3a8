import { type Bindings, parseTemplate, placeholdersIn } from '../../core/placeholders/placeholder.ts'
import { type BoundCommand, bindCommand, type CommandScanner } from './bound-command.ts'

const VERBATIM = /@'\r?\n.*?\n'@|'(?:[^']|'')*'/sy
const COMMENT = /<#.*?#>|(?<=^|[\s;({])#[^\n]*/sy

/** Each placeholder becomes one string, or a part of the string that it is in. */
export const bindPowerShell = (command: string, bindings: Bindings): BoundCommand =>
  bindCommand(command, bindings, code)

function reference(scanner: CommandScanner): string | undefined {
  const variable = scanner.variable()
  return variable && `\${env:${variable.name}}`
}

function code(scanner: CommandScanner, isNested = false): string {
  let script = ''
  for (let depth = 1; !scanner.isDone && !(isNested && depth === 0); ) {
    const part = scanner.take(COMMENT) ?? word(scanner) ?? quotation(scanner) ?? scanner.take(/`./sy) ?? scanner.next()
    depth += Number(part === '(') - Number(part === ')')
    script += part
  }
  return script
}

/** A bare placeholder, with the rest of its word: after a closing quote, `.csv` would be read as a property. */
function word(scanner: CommandScanner): string | undefined {
  let inside = ''
  while (scanner.placeholder()) inside += `${reference(scanner)}${scanner.take(/[\p{L}\p{N}_./\\:-]*/uy)}`
  return inside ? `"${inside}"` : undefined
}

function quotation(scanner: CommandScanner): string | undefined {
  const opening = scanner.take(/@"\r?\n|"/y)
  if (opening) return opening + expandable(scanner, opening === '"' ? /"/y : /(?<=\n)"@/y)
  const verbatim = scanner.take(VERBATIM)
  if (!verbatim || placeholdersIn(parseTemplate(verbatim)).length === 0) return verbatim
  // Single quotes allow no variable, so they become double ones and the text is escaped instead.
  const isHere = verbatim.startsWith('@')
  const inner = scanner.over(isHere ? verbatim.slice(2, -2) : verbatim.slice(1, -1).replaceAll("''", "'"))
  let escaped = ''
  while (!inner.isDone) escaped += reference(inner) ?? inner.next().replace(/[`$"“”„]/, '`$&')
  return isHere ? `@"${escaped}"@` : `"${escaped}"`
}

function expandable(scanner: CommandScanner, closer: RegExp): string {
  let script = ''
  while (!scanner.isDone) {
    const end = scanner.take(closer)
    if (end) return script + end
    if (/[`$]/.test(scanner.text[scanner.at] ?? '') && scanner.placeholder(1)) script += `\`${scanner.next()}`
    else if (scanner.take(/\$\(/y)) script += `$(${scanner.nested(() => code(scanner, true))}`
    else script += reference(scanner) ?? scanner.take(/`./sy) ?? scanner.next()
  }
  return script
}
