import { type Bindings, parseTemplate, placeholdersIn } from '../../core/placeholders/placeholder.ts'
import { type BoundCommand, bindCommand, type CommandScanner, type Variable } from './bound-command.ts'
import { Outline, requireIndex, requireInteger } from './outline.ts'

const HERE_DOCUMENT = /<<(?!<)-?[ \t]*(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+/y
const KEYWORD = /case(?=\s)|esac(?=[\s;&|)]|$)|\(\(/y

/** Told of each variable whose value is a part of the text that is being read. */
type Found = (variable: Variable) => void
type Quotes = 'none' | 'double' | 'here-document'

/** For Bash and other POSIX shells. Each placeholder becomes one word, or a part of the quoted text that it is in. */
export const bindPosix = (command: string, bindings: Bindings): BoundCommand => bindCommand(command, bindings, code)

const hasPlaceholder = (text: string): boolean => placeholdersIn(parseTemplate(text)).length > 0

function reference(scanner: CommandScanner, found?: Found): string | undefined {
  const variable = scanner.variable()
  if (variable) found?.(variable)
  return variable && `\${${variable.name}}`
}

/** An escape or an expansion. */
function expansion(scanner: CommandScanner, quotes: Quotes, found?: Found): string | undefined {
  // Left as it is, either would change the meaning of the variable that follows.
  if (/[\\$]/.test(scanner.text[scanner.at] ?? '') && scanner.placeholder(1)) return `\\${scanner.next()}`
  const opening = scanner.take(/\\.|\$\(\(|\$[[({]|`/sy)
  if (opening === undefined) return undefined
  return scanner.nested(() => {
    if (opening === '$((') return opening + arithmetic(scanner, '(', ')', 2)
    if (opening === '$[') return opening + arithmetic(scanner, '[', ']', 1)
    if (opening === '$(') return opening + code(scanner, true)
    if (opening === '${') return opening + parameter(scanner, quotes, found)
    return opening === '`' ? backticks(scanner, quotes) : opening
  })
}

/** The shell takes one level of backslashes off this form first, so one with a placeholder becomes a `$(…)`. */
function backticks(scanner: CommandScanner, quotes: Quotes): string {
  const written = scanner.take(/(?:[^\\`]|\\.)*/sy) ?? ''
  const end = scanner.next()
  if (end !== '`' || !hasPlaceholder(written)) return `\`${written}${end}`
  const command = written.replace(quotes === 'double' ? /\\([\\`$"])/g : /\\([\\`$])/g, '$1')
  return `$( ${code(scanner.over(command))}\n)`
}

/** What follows `${`. */
function parameter(scanner: CommandScanner, quotes: Quotes, found?: Found): string {
  let script = scanner.take(/[#!]?\w+/y) ?? ''
  if (scanner.take(/\[/y)) script += `[${arithmetic(scanner, '[', ']', 1, requireIndex)}`
  if (scanner.take(/(?=:[^-=?+])/y) !== undefined) return script + arithmetic(scanner, '{', '}', 1)
  // Within other quotes, single ones quote a pattern, but are plain text in a default.
  const isText = quotes !== 'none' && scanner.take(/(?=:?[-=?+])/y) !== undefined
  for (let part = ''; part !== '}' && !scanner.isDone; script += part)
    part = (isText && scanner.take(/'/y)) || (wordPart(scanner, found, isText ? quotes : 'none') ?? scanner.next())
  return script
}

function arithmetic(
  scanner: CommandScanner,
  open: string,
  close: string,
  start: number,
  found = requireInteger,
): string {
  let script = ''
  for (let depth = start; depth > 0 && !scanner.isDone; ) {
    const part = reference(scanner, found) ?? expansion(scanner, 'none', found) ?? scanner.next()
    depth += Number(part === open) - Number(part === close)
    script += part
  }
  return script
}

function expandable(scanner: CommandScanner, quotes: Quotes, found?: Found): string {
  let script = ''
  for (let part = ''; !(part === '"' && quotes === 'double') && !scanner.isDone; script += part)
    part = reference(scanner, found) ?? expansion(scanner, quotes, found) ?? scanner.next()
  return script
}

/** Inside `'…'` or `$'…'`, which is closed for the variable and opened again. */
function literal(scanner: CommandScanner, opening: string, found?: Found): string {
  let script = opening
  for (let part = ''; part !== "'" && !scanner.isDone; script += part) {
    const variable = reference(scanner, found)
    part = variable ? `'"${variable}"${opening}` : scanner.next()
    if (part === '\\' && opening === "$'") part += scanner.placeholder() ? '\\' : scanner.next()
  }
  return script
}

/** A placeholder, a quoted text, an escape or an expansion. */
function wordPart(scanner: CommandScanner, found: Found | undefined, quotes: Quotes = 'none'): string | undefined {
  const variable = reference(scanner, found)
  if (variable) return `"${variable}"`
  const opening = scanner.take(/\$?'|"/y)
  if (opening === '"') return opening + expandable(scanner, 'double', found)
  return opening ? literal(scanner, opening, found) : expansion(scanner, quotes, found)
}

/** Commands, up to the end, or with `isNested` up to the `)` that closes them. */
function code(scanner: CommandScanner, isNested = false): string {
  const [parts, hereDocuments, outline] = [[] as string[], [] as number[], new Outline()]
  let [depth, cases] = [0, 0]
  while (!scanner.isDone) {
    // Neither a comment nor a broken line changes what may come next.
    const passed = scanner.take(outline.isAtWord ? /\\\n|#[^\n]*/y : /\\\n/y)
    const variables: Variable[] = []
    const special = passed ?? wordPart(scanner, (variable) => variables.push(variable))
    if (special !== undefined) {
      parts.push(special)
      if (!passed) outline.addBlank(variables)
      continue
    }
    const redirection = scanner.take(HERE_DOCUMENT)
    if (redirection) hereDocuments.push(parts.length)
    const keyword = redirection ? undefined : keywordAt(scanner, outline)
    const part = redirection ?? keyword ?? scanner.take(/<<</y) ?? scanner.next()
    parts.push(keyword === '((' ? part + scanner.nested(() => arithmetic(scanner, '(', ')', 2)) : part)
    outline.add(keyword === '((' ? '(())' : part)
    if (isNested && part === ')' && depth + cases === 0) break
    cases = Math.max(0, cases + Number(keyword === 'case') - Number(keyword === 'esac'))
    // Within a `case`, a pattern's `)` closes nothing.
    if (cases === 0) depth = Math.max(0, depth + Number(part === '(') - Number(part === ')'))
    for (const index of part === '\n' ? hereDocuments.splice(0) : []) {
      const [opening, body] = hereDocument(scanner, parts[index] as string)
      parts[index] = opening
      parts.push(body)
    }
  }
  outline.requireIntegers()
  return parts.join('')
}

function keywordAt(scanner: CommandScanner, outline: Outline): string | undefined {
  KEYWORD.lastIndex = scanner.at
  return KEYWORD.test(scanner.text) && outline.isAtCommand ? scanner.take(KEYWORD) : undefined
}

/** Consumes a body with its last line, and gives the redirection and the body to use. */
function hereDocument(scanner: CommandScanner, redirection: string): [string, string] {
  const operator = redirection.startsWith('<<-') ? '<<-' : '<<'
  const word = redirection.slice(operator.length).trim()
  const delimiter = word.replace(/['"\\]/g, '')
  let [body, last] = ['', '']
  while (!scanner.isDone && !last) {
    const line = scanner.take(word === delimiter ? /(?:[^\\\n]|\\.?)*\n?/sy : /[^\n]*\n?/y) as string
    if (line.replace(operator === '<<-' ? /^\t+|\n/g : /\n/, '') === delimiter) last = line
    else body += line
  }
  const inner = scanner.over(body)
  if (!hasPlaceholder(body)) return [redirection, body + last]
  if (word === delimiter) return [redirection, scanner.nested(() => expandable(inner, 'here-document')) + last]
  // A quoted delimiter allows no variable, so it loses its quotes and the text is escaped instead.
  let escaped = ''
  while (!inner.isDone) escaped += reference(inner) ?? inner.next().replace(/[\\$`]/, '\\$&')
  return [`${operator}HYDRA_END_OF_TEXT`, `${escaped}HYDRA_END_OF_TEXT\n`]
}
