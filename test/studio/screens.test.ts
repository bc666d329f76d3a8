import { test } from 'vitest'
import { expectAccessible } from './accessibility.ts'
import { describeStudio, jobFiles } from './support.ts'

const LONG = 'quarterly-revenue-by-region-and-product-line-for-the-board-of-directors'
const SOURCES = `  stock: {type: csv, connection: {base_path: data}, extract: {table: products.csv}}
  shop: {type: postgresql, connection: {port: 5432}}
  api: {type: web_api}
`
const STEPS = [
  `{cast: {mapping: {price: float}}, name: ${LONG}}`,
  '{join: {right: stock, key: id}, name: joined}',
  '{aggregate: {by: item, agg: {total: {func: sum, col: prize}}}, name: totals}',
]

describeStudio('every screen is accessible', (studio) => {
  test('home and a project', async () => {
    const editor = await studio.visit('/')
    const { page } = editor
    await editor.sees('No projects yet')
    await expectAccessible(page, 'home-empty')
    await editor.button('New project').click()
    await editor.field('Project name').fill('a/b')
    await editor.button('Create').click()
    await page.getByRole('alert').waitFor()
    await expectAccessible(page, 'new-project-refused')
    await editor.field('Project name').fill(LONG)
    await editor.field('Start from').selectOption('csv')
    await editor.submit('Create')
    await page.getByRole('list', { name: 'Jobs' }).waitFor()
    await expectAccessible(page, 'project')
    await editor.button('New workflow').click()
    await page.getByRole('radio', { name: 'Schedule' }).click()
    await page.getByRole('list', { name: 'Next times' }).getByRole('listitem').nth(4).waitFor()
    await expectAccessible(page, 'new-workflow')
    await editor.submit('Cancel')

    await editor.button('New job').click()
    await editor.field('Job name').fill(LONG)
    await editor.submit('Create')
    await editor.sees('Start with a source')
    await page.getByRole('navigation', { name: 'Jobs' }).getByRole('link', { name: LONG }).click({ button: 'right' })
    await expectAccessible(page, 'empty-job')
  })

  test('the editor and its forms', async () => {
    const { editor } = await studio.edit(jobFiles('job', STEPS, SOURCES))
    const { page } = editor
    await editor.problem('totals').waitFor()
    await editor.node(LONG).click()
    await page.getByRole('table').waitFor()
    await expectAccessible(page, 'editor')
    for (const name of ['totals', 'joined', 'shop', 'api', 'report']) {
      await editor.open(name)
      if (name === 'joined') await editor.field('Key').click()
      if (name === 'api') await editor.unfoldMore()
      await expectAccessible(page, `form-${name}`)
      await editor.submit('Cancel')
    }
    await editor.open('stock')
    await editor.button('Browse').click()
    await page.getByRole('list', { name: 'Files' }).waitFor()
    await expectAccessible(page, 'browse')
  })

  test('a failed run, a conflict and a broken manifest', async () => {
    const { project, editor } = await studio.edit(jobFiles('job', ['cast: {mapping: {item: int}}']))
    const text = await editor.manifest('Transformations')
    await editor.button('Run Job').click()
    await editor.sees('failed')
    await expectAccessible(editor.page, 'failed-run')
    await text.fill('steps:\n  - cast: {mapping: {item: int}\n')
    project.write(jobFiles('job'))
    await editor.button('Keep my edits').waitFor()
    await expectAccessible(editor.page, 'broken')
  })
})
