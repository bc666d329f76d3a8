import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'

/** The licence and notices of each package that some of these files belong to, as Markdown. */
export function licensesOf(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []))
  const sections = Array.from(folders, (folder) => {
    const read = (file) => readFileSync(join(folder, file), 'utf8').trim()
    const { name, version, license, licenses, author } = JSON.parse(read('package.json'))
    const texts = readdirSync(folder).filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file))
    // A few have their licence only at the end of the README, or only by name.
    const readme = readdirSync(folder).find((file) => /^readme/i.test(file))
    const text =
      texts.map(read).join('\n\n') ||
      (readme && /^\W*Copyright [\s\S]*/im.exec(read(readme))?.[0].trim()) ||
      `By ${author?.name ?? author ?? 'its authors'}.`
    return `## ${name} ${version} (${license ?? licenses?.[0].type})\n\n${text}\n`
  })
  return [
    '# Licences\n\nHydra includes these packages. Those of Studio are in studio/licenses.md.\n',
    ...sections.sort(),
  ].join('\n')
}
