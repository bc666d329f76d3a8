// Gathers the declarations that tsc wrote into one file for each entry, less all that the library does not export. What is left
// imports nothing, so a program that uses Hydra needs none of the packages that Hydra is built from.
import { cp, rm, writeFile } from 'node:fs/promises'
import { build } from 'rolldown'
import { dts } from 'rolldown-plugin-dts'

// The declarations name it by a path that leads here.
await cp('schemas/settings.d.ts', 'dist/schemas/settings.d.ts')
for (const entry of ['index', 'plugin']) {
  const { output } = await build({
    input: `dist/types/${entry}.d.ts`,
    // A plug-in gets Zod from Hydra, and so its types too.
    external: (id) => /^[^./\\][^:]|^node:/.test(id) && !(entry === 'plugin' && id === 'zod'),
    treeshake: { moduleSideEffects: false },
    plugins: [dts({ dtsInput: true, tsconfig: false })],
    write: false,
  })
  const { code } = output.find(({ isEntry }) => isEntry)
  // A few of Zod's declarations need their `@ts-ignore`, which holds for the next line and has lost its line break.
  await writeFile(`dist/${entry}.d.mts`, code.replace(/\/\*\* @ts-ignore.*?\*\//g, '\n$&\n'))
}
for (const folder of ['dist/types', 'dist/schemas']) await rm(folder, { recursive: true })
