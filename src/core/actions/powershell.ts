import * as z from 'zod'

import { defineAction, shellCommand, workingDir } from './action.ts'

export const powershell = defineAction({
  name: 'powershell',
  label: 'PowerShell',
  help: 'Runs a command in PowerShell.',
  settings: z.object({ command: shellCommand, working_dir: workingDir }),
})
