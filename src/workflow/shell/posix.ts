import { type Bindings, parseTemplate, placeholdersIn } from '../../core/placeholders/placeholder.ts'
import { type BoundCommand, CommandScanner } from './bound-command.ts'

const HERE_DOCUMENT = /<<-?[ \t]*(?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s;&|<>()'"\\])+/y
const COMMENT = /(?<=^|[\s;&|(])#.*/y
const CASE_START = /(?<=(?:^|[\n;&|({]|\b(?:do|then|else))\s*)case(?=\s)/y
const CASE_END = /(?<=[\s;])esac\b/y
// Bash evaluates the text of a value in these places, and would run a command hidden in it.
const NUMERIC_TEST = '-(?:eq|ne|lt|le|gt|ge)'
const ARITHMETIC_BEFORE = new RegExp(
  String.raw`(?:\[\[(?:(?!\]\]).)*\s${NUMERIC_TEST}\s+\S*|(?:^|[;&|(\n])\s*(?:let|(?:declare|local|typeset)\s+-\w*i)\s[^;&|\n]*)$`,
)
const ARITHMETIC_AFTER = new RegExp(String.raw`^\S*\s+${NUMERIC_TEST}\s(?:(?!\[\[).)*\]\]|^["']?\]\+?=`)

/** For Bash and other POSIX shells. Each placeholder becomes one word, or a part of the quoted text that it is in. */
export function bindPosix(command: string, bindings: Bindings): BoundCommand {
  const scanner = new CommandScanner(command, bindings)
  return { script: code(scanner), values: scanner.values }
}

function reference(scanner: CommandScanner, isArithmetic = false): string | undefined {
  const placeholder = scanner.placeholder()
  if (!placeholder) return undefined
  const { text, at } = scanner
  const isEvaluated =
    ARITHMETIC_BEFORE.test(text.slice(0, at)) || ARITHMETIC_AFTER.test(text.slice(at + placeholder.written.length))
  return `\${${scanner.variable(isArithmetic || isEvaluated)}}`
}

/** An escape or an expansion, which means the same inside and outside double quotes. */
function expansion(scanner: CommandScanner): string | undefined {
  // Left as it is, either would change the meaning of the variable that follows.
  if (/[\\$]/.test(scanner.text[scanner.at] ?? '') && scanner.placeholder(1)) return `\\${scanner.next()}`
  const opening = scanner.take(/\\.|\$\(\(|\$\[|\$\(|\$\{|`/sy)
  if (opening === '$((') return opening + arithmetic(scanner, '(', ')', 2)
  if (opening === '$[') return opening + arithmetic(scanner, '[', ']', 1)
  if (opening === '$(' || opening === '`') return opening + code(scanner, opening === '`' ? '`' : ')')
  if (opening !== '${') return opening
  const name = scanner.take(/[#!]?\w+/y) ?? ''
  const index = scanner.take(/\[/y) ? `[${arithmetic(scanner, '[', ']', 1)}` : ''
  const isSlice = scanner.take(/(?=:[^-=?+])/y) !== undefined
  return opening + name + index + (isSlice ? arithmetic(scanner, '{', '}', 1) : code(scanner, '}'))
}

function arithmetic(scanner: CommandScanner, open: string, close: string, startDepth: number): string {
  let script = ''
  for (let depth = startDepth; depth > 0 && !scanner.isDone; ) {
    const part = reference(scanner, true) ?? expansion(scanner) ?? scanner.next()
    depth += Number(part === open) - Number(part === close)
    script += part
  }
  return script
}

/** Inside double quotes, or with no `closer` the body of a here-document. */
function expandable(scanner: CommandScanner, closer?: string): string {
  let script = ''
  while (!scanner.isDone) {
    const part = reference(scanner) ?? expansion(scanner) ?? scanner.next()
    script += part
    if (part === closer) break
  }
  return script
}

/** Inside `'…'` or `$'…'`, which is closed for the variable and opened again. */
function literal(scanner: CommandScanner, opening: string): string {
  let script = opening
  while (!scanner.isDone) {
    const variable = reference(scanner)
    const escaped = !variable && opening === "$'" && scanner.text[scanner.at] === '\\'
    const part = variable
      ? `'"${variable}"${opening}`
      : escaped
        ? scanner.next() + (scanner.placeholder() ? '\\' : scanner.next())
        : scanner.next()
    script += part
    if (part === "'") break
  }
  return script
}

function code(scanner: CommandScanner, closer?: string): string {
  const parts: string[] = []
  const hereDocuments: number[] = []
  let [depth, cases] = [0, 0]
  while (!scanner.isDone) {
    if (scanner.text[scanner.at] === closer && (closer !== ')' || depth + cases === 0))
      return parts.join('') + scanner.next()
    const variable = reference(scanner)
    const special = variable ? `"${variable}"` : (quotation(scanner) ?? expansion(scanner))
    if (special !== undefined || closer === '}') {
      parts.push(special ?? scanner.next())
      continue
    }
    const redirection = scanner.take(/<<</y) ?? scanner.take(HERE_DOCUMENT)
    if (redirection && redirection !== '<<<') hereDocuments.push(parts.length)
    const part =
      redirection ??
      scanner.take(COMMENT) ??
      scanner.take(CASE_START) ??
      scanner.take(CASE_END) ??
      scanner.take(/\(\(/y) ??
      scanner.next()
    parts.push(part === '((' ? part + arithmetic(scanner, '(', ')', 2) : part)
    // Within a `case`, a pattern's `)` closes nothing.
    cases = Math.max(0, cases + Number(part === 'case') - Number(part === 'esac'))
    depth = Math.max(0, depth + Number(part === '(') - Number(part === ')'))
    if (part !== '\n') continue
    for (const index of hereDocuments.splice(0)) {
      const [redirection, body] = hereDocument(scanner, parts[index] as string)
      parts[index] = redirection
      parts.push(body)
    }
  }
  return parts.join('')
}

function quotation(scanner: CommandScanner): string | undefined {
  const opening = scanner.take(/\$?'|"/y)
  return opening === '"' ? opening + expandable(scanner, '"') : opening && literal(scanner, opening)
}

/** Consumes a body with its last line, and gives the redirection and the body to use. */
function hereDocument(scanner: CommandScanner, redirection: string): [string, string] {
  const operator = redirection.startsWith('<<-') ? '<<-' : '<<'
  const word = redirection.slice(operator.length).trim()
  const delimiter = word.replace(/['"\\]/g, '')
  let [body, last] = ['', '']
  while (!scanner.isDone && !last) {
    const line = scanner.take(/[^\n]*\n?/y) as string
    if (line.replace(operator === '<<-' ? /^\t+|\n/g : /\n/, '') === delimiter) last = line
    else body += line
  }
  if (word === delimiter) return [redirection, expandable(scanner.over(body)) + last]
  if (placeholdersIn(parseTemplate(body)).length === 0) return [redirection, body + last]
  // A quoted delimiter allows no variable, so it loses its quotes and the text is escaped instead.
  const inner = scanner.over(body)
  let escaped = ''
  while (!inner.isDone)
    escaped += inner.placeholder() ? `\${${inner.variable()}}` : inner.next().replace(/[\\$`]/, '\\$&')
  return [`${operator}HYDRA_END_OF_TEXT`, `${escaped}HYDRA_END_OF_TEXT\n`]
}
