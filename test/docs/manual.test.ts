import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { generatedFiles } from '../../scripts/reference/index.ts'
import { diagnosticsOf } from '../../src/core/diagnostics/diagnostic.ts'
import { parseJob, readJob } from '../../src/core/manifest/read-job.ts'

const pages = ['README.md', ...readdirSync('docs').flatMap((file) => (file.endsWith('.md') ? join('docs', file) : []))]
const textOf = (page) => readFileSync(page, 'utf8')
const anchorsOf = (page) =>
  Array.from(textOf(page).matchAll(/^#+ (.+)$/gm), ([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  )

test.each([...generatedFiles()])('%s is what `npm run docs` writes', (path, text) => {
  expect(textOf(path)).toBe(text)
})

test.each(pages)('%s has no broken link', (page) => {
  const prose = textOf(page).replace(/```[\s\S]*?```|`[^`]*`/g, '')
  const broken = Array.from(prose.matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)).filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page
    return !existsSync(target) || (anchor && !anchorsOf(target).includes(anchor))
  })
  expect(broken.map(([link]) => link)).toEqual([])
})

const snippets = pages.flatMap((page) =>
  Array.from(
    textOf(page).matchAll(/```yaml\n# (sources|transformations|destinations|pipeline)\.yaml\n([\s\S]*?)```/g),
    ([, name, text]) => ({ page, name, text }),
  ),
)

test.each(snippets)('the $name manifest in $page is valid', ({ page, name, text }) => {
  let problems = []
  try {
    readJob(parseJob({ [name]: { file: page, text } }))
  } catch (error) {
    problems = diagnosticsOf(error).map(({ message }) => message)
  }
  // A snippet stands alone, so what it names in other files is not there.
  expect(problems.filter((message) => !/^there is no (?:source|destination|connection) /.test(message))).toEqual([])
})
