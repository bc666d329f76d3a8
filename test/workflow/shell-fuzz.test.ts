import { spawnSync } from 'node:child_process'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { bindPosix } from '../../src/workflow/shell/posix.ts'
import { holds } from '../support/property.ts'
import { Workspace } from '../support/workspace.ts'

/** A word that means nothing to a shell. What a command prints with it shows where any other value must come out. */
const PLAIN = 'Qx'
const VALUE = ` a  * 'b' "c" \\ $HOME $(echo ran) \`echo ran\` ) } & # ;\nEND\n~.`

const many = (part, maxLength = 3) => fc.array(part, { minLength: 1, maxLength }).map((parts) => parts.join(''))
const among = (...texts) => fc.constantFrom('§', '§', 'a', ...texts)
const form = ([first, ...texts]: TemplateStringsArray, ...parts) =>
  fc.tuple(...parts).map((values) => first + values.map((value, index) => value + texts[index]).join(''))
const inBackticks = (command) => command.map((text) => `\`${text.replace(/[\\`$]/g, '\\$&')}\``)

/** Commands that print and do nothing else, with § wherever text may stand. */
const { commands } = fc.letrec((tie) => {
  const nested = (...choices) => fc.oneof({ maxDepth: 4, depthSize: 'medium', depthIdentifier: 'all' }, ...choices)
  const expansions = () => [
    form`$( ${tie('commands')})`,
    inBackticks(tie('simple')),
    form`\${U:-${many(among(' ', "'§'", '"§"', '#', '('))}}`,
  ]
  return {
    inQuotes: many(
      nested(among(' ', "'", '#', ')', '(', '\\"', '\\\\', '\\$', '$((1<<2))', '\n', '<<A'), ...expansions()),
    ),
    word: many(
      nested(
        among('\\ ', "\\'", '\\ #', 'a#', '\\\n-'),
        form`'${many(among('"', ' ', '$(', '#', '`', '\\\\', '\nlet me '))}'`,
        form`$'${many(among("\\'", '"', '\\t', '\\\\'))}'`,
        form`"${tie('inQuotes')}"`,
        form`"${tie('inQuotes')}"`,
      ),
    ),
    simple: form`printf '[%s]' ${tie('word')}${fc.constantFrom('', ' then case x', ' esac', ' let §', " # it's")}`,
    command: nested(
      tie('simple'),
      form`case a in ${fc.constantFrom('a', '(a', 'b|a')}) ${tie('commands')};; esac`,
      form`( ${tie('commands')})${fc.constantFrom('', "#it's")}`,
      form`if [[ $(printf %s ${tie('word')} | wc -c) -ge 0 ]]; then ${tie('commands')}fi`,
      form`v=${tie('word')}; printf '<%s>' "$v"`,
      form`cat <<< ${tie('word')}`,
      form`cat <<EOF\n${many(nested(among('"', "'", '\\$', '\nlet me ', '# '), form`$(${tie('simple')}\n)`))}\nEOF`,
      form`cat <<${fc.constantFrom("'EOF'", '\\EOF', '-"EOF"')}\n${many(among('"', '$HOME', '\\', '\\\n', '`'))}\nEOF`,
    ),
    commands: many(form`${tie('command')}\n`, 2),
  }
})

test('wherever a placeholder stands in a command, Bash takes its value for text', () => {
  const { root: cwd } = new Workspace({ 'a-file-for-the-star': '' })
  const bash = (script, values = {}) =>
    spawnSync('bash', ['-c', script], {
      cwd,
      env: { PATH: process.env.PATH, ...values },
      encoding: 'utf8',
      stdio: ['ignore', 'pipe', 'pipe'],
    })
  return holds(
    fc.property(fc.noShrink(commands), (command) => {
      const model = bash(command.replaceAll('§', PLAIN))
      fc.pre(model.status === 0 && model.stderr === '')
      const bindings = { resolve: () => ({ text: VALUE }) }
      const { script, values } = bindPosix(command.replaceAll('§', '{{ param:v }}'), bindings)
      expect(bash(script, values).stdout, script).toBe(model.stdout.split(PLAIN).join(VALUE))
    }),
    60,
  )
})
