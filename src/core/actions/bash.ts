import * as z from 'zod'

import { defineAction, shellCommand, workingDir } from './action.ts'

export const bash = defineAction({
  name: 'bash',
  label: 'Bash',
  help: 'Runs a command in Bash.',
  settings: z.object({ command: shellCommand, working_dir: workingDir }),
})
