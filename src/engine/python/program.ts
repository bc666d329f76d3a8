import { basename, resolve } from 'node:path'

/** The Python to run: a name to look up on PATH, or a full path, which holds in any working folder. */
export function pythonProgram(variables: ReadonlyMap<string, string>): string {
  const program = variables.get('HYDRA_PYTHON') || (process.platform === 'win32' ? 'python' : 'python3')
  return basename(program) === program ? program : resolve(program)
}
