import * as z from 'zod'
import { field, filledText } from '../settings/fields.ts'
import { defineAction, workingDir } from './action.ts'

export const python = defineAction({
  name: 'python',
  label: 'Python',
  help: 'Runs Python code, which reads `params` and `os.environ`.',
  settings: z
    .object({
      script: field(filledText.optional(), 'Script', 'The code to run.', 'code'),
      file_path: field(filledText.optional(), 'File path', 'A file to run, instead of a script.', 'path'),
      working_dir: workingDir,
    })
    .refine(
      ({ script, file_path }) => (script === undefined) !== (file_path === undefined),
      'needs either script or file_path',
    ),
})
