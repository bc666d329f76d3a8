import { readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type Diagnostic, HydraError } from '../../src/core/diagnostics/diagnostic.ts'
import { formatDiagnostic } from '../../src/core/diagnostics/format.ts'
import { readDraft } from '../../src/core/manifest/read-draft.ts'
import { MANIFEST_NAMES, parseJob, readJob } from '../../src/core/manifest/read-job.ts'
import { readParameters } from '../../src/core/manifest/read-parameters.ts'
import { readWorkflow } from '../../src/core/manifest/read-workflow.ts'
import { ManifestMasks } from '../../src/server/manifest-masks.ts'
import { holds } from '../support/property.ts'

const EXAMPLES = readdirSync('examples', { recursive: true })
  .filter((path) => path.endsWith('.yaml'))
  .map((path) => join('examples', path))
  .sort()
const read = (path) => readFileSync(path, 'utf8')

const PIECES = [
  ...'[]{}:,-#&*!|>\'"?%@`\\\t\n\r\0\u00a0\ufeff\ud800',
  ...['', '', '\n  ', ': ', '- ', '&a ', '*a', '<<: ', '!!int ', '---\n', '[]', '{}', '[[a]]', '{a: {}}', '~', 'null'],
  ...['__proto__', 'constructor', '1e999', '-1', '{{ param:v }}', '"{{ date:%"', '"${ENV:A}"', '# password: a'],
]
const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom('character', 'word', 'value'), fc.constantFrom(...PIECES)), {
  minLength: 1,
  maxLength: 3,
})
const TARGETS = { character: /./gs, word: /\w+/g, value: /(?<=: ).*/g }

function damaged(text, changes) {
  return changes.reduce((before, [pick, kind, piece]) => {
    const found = [...before.matchAll(TARGETS[kind])]
    const { index = 0, 0: old = '' } = found[pick % found.length] ?? {}
    return before.slice(0, index) + piece + before.slice(index + old.length)
  }, text)
}

const bindings = { resolve: () => ({ type: { kind: 'str' }, text: '1' }), markSecret() {}, parameters: new Map() }

function diagnosticsFor(path, text): readonly Diagnostic[] {
  const [name, manifest] = [basename(path, '.yaml'), { file: path, text }]
  if (path.includes('workflows')) return readWorkflow(manifest).diagnostics
  try {
    if (!MANIFEST_NAMES.includes(name)) return readParameters(manifest) && []
    const others = EXAMPLES.filter((other) => dirname(other) === dirname(path))
    const texts = Object.fromEntries(others.map((file) => [basename(file, '.yaml'), { file, text: read(file) }]))
    const parsed = parseJob({ ...texts, [name]: manifest })
    return [...readDraft(parsed, bindings).diagnostics, ...(readJob(parsed) && [])]
  } catch (error) {
    if (!(error instanceof HydraError)) throw error
    return error.diagnostics
  }
}

test("a damaged manifest is read, or refused in the user's terms and at a place that it has", () =>
  holds(
    fc.property(fc.constantFrom(...EXAMPLES), edits, (path, changes) => {
      const text = damaged(read(path), changes)
      for (const diagnostic of diagnosticsFor(path, text)) {
        const { span, message } = diagnostic
        expect(message).not.toMatch(/undefined|\[object|is not a function|Cannot read|is not iterable|Invalid input/)
        expect(span, message).toBeDefined()
        if (span.file === path) expect(span.line).toBeLessThanOrEqual(text.split(/\r\n|\r|\n/).length)
        expect(formatDiagnostic(diagnostic)).toContain(`${span.line}:${span.column}`)
      }
    }),
    500,
  ))

test('a damaged manifest comes back from an editor byte for byte, with its secrets', () => {
  const masks = new ManifestMasks('key')
  const whole = `connection:\n  # password: "old one"\n  password: sesame # a note\n  url: mysql://me:pw@db\nauth: {token: 'a, b'}\n`
  return holds(
    fc.asyncProperty(edits, async (changes) => {
      const text = damaged(whole, changes)
      expect(await masks.restore(masks.hide(text))).toBe(text)
    }),
    200,
  )
})
