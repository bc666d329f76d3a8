import { mkdir, rm, writeFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, join } from 'node:path'

/** Holds the path of the token's file, and not the token, while a server listens on the port. */
export const tokenNote = (port: string): string => join(homedir(), '.cache', 'hydra', `port-${port}`)

/** Lets Studio's development server sign in by itself. Gives the function that takes the note away again. */
export async function leaveTokenNote(port: string, tokenFile: string): Promise<() => Promise<void>> {
  const note = tokenNote(port)
  // A service often has no home to write in, and needs none.
  await mkdir(dirname(note), { recursive: true })
    .then(() => writeFile(note, tokenFile))
    .catch(() => {})
  return () => rm(note).catch(() => {})
}
