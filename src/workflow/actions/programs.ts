import { statSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { problem } from '../../core/diagnostics/diagnostic.ts'
import type { BoundValue } from '../../core/placeholders/placeholder.ts'
import { pythonProgram } from '../../engine/python/program.ts'
import { bindPosix } from '../shell/posix.ts'
import { bindPowerShell } from '../shell/powershell.ts'
import type { ActionContext, ActionResult, ActionRunner } from './action-context.ts'
import { commandResult } from './output.ts'
import { ProcessTree } from './process-tree.ts'

const IS_WINDOWS = process.platform === 'win32'

async function runProgram(
  [program, ...args]: readonly [string, ...string[]],
  folder: string | undefined,
  variables: Readonly<Record<string, string>>,
  context: ActionContext,
): Promise<ActionResult> {
  const cwd = context.path(folder)
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw problem(`there is no folder ${cwd} to run in`)
  const tree = new ProcessTree(program, args, {
    cwd,
    env: { ...Object.fromEntries(context.bindings.variables), ...variables },
  })
  const { stdout, stderr } = tree.child
  return commandResult([stdout as Readable, stderr as Readable], tree.ended(context.signal), context)
}

export const bash: ActionRunner<'bash'> = ({ command, working_dir }, context) => {
  const { script, values } = bindPosix(command, context.bindings)
  // The Bash that comes with Windows runs in WSL, which lets in only the variables that are listed.
  const listed = IS_WINDOWS && { WSLENV: [process.env.WSLENV ?? [], Object.keys(values)].flat().join(':') }
  return runProgram(['bash', '-c', script], working_dir, { ...values, ...listed }, context)
}

export const powershell: ActionRunner<'powershell'> = ({ command, working_dir }, context) => {
  const { script, values } = bindPowerShell(command, context.bindings)
  const program = context.bindings.variables.get('HYDRA_POWERSHELL') ?? (IS_WINDOWS ? 'powershell' : 'pwsh')
  return runProgram(
    [program, '-NoProfile', '-NonInteractive', '-Command', script],
    working_dir,
    { ...values, NO_COLOR: '1' },
    context,
  )
}

const PYTHON_START = `
import json, os, runpy, sys
scope = {'params': json.loads(os.environ.pop('HYDRA_PARAMS')), '__name__': '__main__'}
_, kind, source = sys.argv
sys.argv = [source if kind == 'file' else 'script']
if kind == 'file':
    sys.path[0] = os.path.dirname(source)
    runpy.run_path(source, scope, '__main__')
else:
    exec(compile(source, '<script>', 'exec'), scope)
`

/** Written out by hand, so that an int keeps all its 64 bits. */
const asJson = ({ type, text }: BoundValue): string =>
  ['int', 'float', 'bool', 'json'].includes(type.kind) ? text : JSON.stringify(text)

export const python: ActionRunner<'python'> = ({ script, file_path, working_dir }, context) => {
  const { variables, parameters } = context.bindings
  const program = pythonProgram(variables)
  const source = script === undefined ? ['file', context.path(file_path)] : ['script', script]
  const params = `{${Array.from(parameters, ([name, value]) => `${JSON.stringify(name)}:${asJson(value)}`).join()}}`
  return runProgram(
    [program, '-u', '-c', PYTHON_START, ...source],
    working_dir,
    { HYDRA_PARAMS: params, PYTHONUTF8: '1' },
    context,
  )
}
