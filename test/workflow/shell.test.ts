import { spawnSync } from 'node:child_process'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { bindPosix } from '../../src/workflow/shell/posix.ts'
import { bindPowerShell } from '../../src/workflow/shell/powershell.ts'
import { holds } from '../support/property.ts'

const given = (text) => ({ resolve: () => ({ type: { kind: 'str' }, text }) })
const withPlaceholders = (command) => command.replaceAll('§', '{{ param:v }}')
function run(command, value, shell = 'bash') {
  const { script, values } = bindPosix(withPlaceholders(command), given(value))
  return spawnSync(shell, ['-c', script], {
    env: { PATH: process.env.PATH, ...values },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  }).stdout
}

const PLACES = [
  ['printf "[%s]" §', '[§]'],
  ['printf "[%s]" a§b "c§d" \'e§f\'', '[a§b][c§d][e§f]'],
  ['printf "[%s]" "$(printf "<%s>" § "§" \'§\')"', '[<§><§><§>]'],
  ['printf "[%s]" "`printf "<%s>" §`"', '[<§>]'],
  ['printf "[%s]" "$(case a in a) printf "<%s>" §;; esac)§"', '[<§>§]'],
  ['printf "[%s]" "$§" "\\§" "${UNSET:-§}"', '[$§][\\§][§]'],
  ["# it's a comment §\nprintf '[%s]' §", '[§]'],
  ['cat <<END\nit\'s "§" $(printf "<%s>" §)\nEND\nprintf "[%s]" §', 'it\'s "§" <§>\n[§]'],
  ["cat <<'END' | cat\n$HOME \\ `x` §\nEND", '$HOME \\ `x` §\n'],
  ['cat <<-"A"; cat <<B\n\t§\n\tA\n§\nB', '§\n§\n'],
  ['printf "[%s]" $((1 << 2)) §', '[4][§]'],
  [`printf "[%s]" "\${UNSET:-'§'}"`, "['§']"],
  ['printf "[%s]" "`printf "<%s>" \\"§\\" # a note`"', '[<§>]'],
  ['printf "[%s]" a\\ #§', '[a #§]'],
  ['printf "[%s]" "$(echo then case x)§"', '[then case x§]'],
  ["(printf a)#it's\nprintf '[%s]' §", 'a[§]'],
  ['cat <<END\nlet me see §\nEND', 'let me see §\n'],
]
const awkward = fc
  .array(fc.constantFrom(...' \'"`\\$*;#\né'.split(''), '$(echo ran)', '\nEND\n', '{{ date }}'), { maxLength: 8 })
  .map((parts) => parts.join(''))

describe.each(['bash', 'sh'])('in %s', (shell) => {
  test.each(PLACES)('a value arrives as it is: %j', (command, expected) =>
    holds(
      fc.property(awkward, (value) => void expect(run(command, value, shell)).toBe(expected.split('§').join(value))),
      4,
    ),
  )
})

test("Bash's own quotings", () => {
  expect(run('[[ $(printf %s § | wc -c) -gt 3 ]] && echo long', 'a  *')).toBe('long\n')
  expect(run(`printf "[%s]" $'\\'§\\t'; cat <<< §`, 'a  *')).toBe("['a  *\t]a  *\n")
})

test.each([
  'echo $((§ + 1))',
  '((§ > 1)) && echo 3',
  '[[ § -gt 1 ]] && echo 3',
  '[[ 1 -lt "§" ]] && echo 3',
  's=123; echo ${s:§}',
  'a=(1 2 3); echo ${a[§]}',
  'let x=§+1; echo $x',
  'if let x=§+1; then echo $x; fi',
  '[[ 1 -lt \\\n § ]] && echo 3',
  'a[§+1]=x; echo ${!a[@]}',
  'echo $((${UNSET:-§} + 1))',
])('arithmetic takes only whole numbers: %s', (command) => {
  expect(run(command, '2')).toBe('3\n')
  expect(() => run(command, 'a[$(echo ran)]')).toThrow('whole number')
})

test.each([
  ['echo $((§ + 1)) §', '11 010'],
  ['[[ § -eq 10 ]] && echo yes', 'yes'],
  ['declare -i n="§"; echo $n', '10'],
  ['for ((i = §; i < 11; i++)); do echo $i; done', '10'],
  ['echo $((2§)) $((10#§))', '2010 10'],
])('010 is ten in arithmetic: %s', (command, expected) => {
  expect(run(command, '010')).toBe(`${expected}\n`)
})

test.each([
  ['echo ${a[§]}', '010', 'leading zero'],
  ['echo $((§))', '9223372036854775808', 'whole number'],
  ['echo §', 'é'.repeat(70_000), 'the limit is 131,000 bytes'],
  [`echo ${'a'.repeat(140_000)}`, '', 'the limit is 131,000 bytes'],
  ['$('.repeat(5000), '', 'the limit is 100 levels'],
])('refuses what a shell would get wrong, or could not be given, case %#', (command, value, message) => {
  expect(() => run(command, value)).toThrow(message)
})

test.each([
  ['Get-Item §.csv', 'Get-Item "¤.csv"'],
  ['echo "a § $(f §)"', 'echo "a ¤ $(f "¤")"'],
  ["echo 'it''s $5 \"§\"' 'plain $x'", 'echo "it\'s `$5 `"¤`"" \'plain $x\''],
  ["@'\n$x §\n'@ # it's §", '@"\n`$x ¤\n"@ # it\'s {{ param:v }}'],
])('PowerShell: %j', (command, expected) => {
  const { script } = bindPowerShell(withPlaceholders(command), given("'; exit"))
  expect(script.replace(/\$\{env:HYDRA_VALUE_\d+\}/g, '¤')).toBe(expected)
})
