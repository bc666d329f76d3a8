import { expect, test } from 'vitest'
import { expectAccessible } from './accessibility.ts'
import { describeStudio, eventually, jobFiles, PRODUCTS } from './support.ts'
import { editWorkflow, show, workflowOf } from './workflow-support.ts'

const statusOf = ({ page }) => page.getByRole('status', { name: 'Status' }).textContent()
const timeline = async ({ page }) =>
  (await page.getByRole('list', { name: 'Timeline' }).getByRole('button').allInnerTexts()).map((row) =>
    row.split('\n').slice(0, 2).join(' '),
  )

describeStudio('the Runs page', (studio) => {
  test('a failed night is understood and resumed from it alone', async () => {
    const project = studio.project({
      ...jobFiles('sales', ['cast: {mapping: {price: float}}']),
      'data/products.csv': PRODUCTS.replace('4.25', 'four'),
      'workflows/nightly.yml': workflowOf(
        '{name: fetch, action: bash, params: {command: "echo once >> fetched"}}',
        '{name: load, job: ../jobs/sales, depends_on: [fetch]}',
        '{name: tell, action: log, params: {message: loaded}, depends_on: [load]}',
      ),
    })
    const editor = await studio.visit(`/projects/${project.name}/runs`)
    const { page } = editor
    await editor.sees('No runs yet')
    await expectAccessible(page, 'runs-empty')
    expect((await project.hdrctl('workflow', 'run', 'workflows/nightly.yml', '--date', '2025-03-04')).code).toBe(1)

    await page.getByRole('table').getByRole('link', { name: 'nightly' }).click()
    const cause = await page.getByRole('alert').innerText()
    for (const fact of ['Step load failed', 'products.csv', 'line 4', '"four"', 'jobs/sales/transformations.yaml:2'])
      expect(cause).toContain(fact)
    expect(await timeline(editor)).toEqual(['fetch succeeded', 'load failed', 'tell skipped'])
    await editor.sees('Workflow failed')
    await expectAccessible(page, 'run-failed')
    await page.getByRole('tab', { name: 'Input files (1)' }).click()
    await page.getByRole('cell', { name: 'data/products.csv' }).waitFor()

    project.write({ 'data/products.csv': PRODUCTS })
    await editor.button('Resume').click()
    await editor.sees(/the date 2025-03-04/)
    await editor.submit('Resume')
    await eventually(() => statusOf(editor)).toBe('succeeded')
    await editor.sees('Kept from the earlier run')
    expect(project.read('fetched')).toBe('once\n')
    expect(project.read('out/report.csv')).toContain('4.25')

    await editor.button('Run again').click()
    await editor.submit('Run again')
    await eventually(() => project.read('fetched')).toBe('once\nonce\n')
    await eventually(() => statusOf(editor)).toBe('succeeded')
    await editor.sees('2025-03-04')

    await show(editor, 'Runs')
    const names = () => page.locator('.run-row strong').allTextContents()
    await eventually(names).toEqual(['nightly', 'nightly', 'nightly'])
    await editor.button('Show 3 job runs within workflows').click()
    expect(await names()).toHaveLength(6)
    await page.getByRole('img', { name: 'Rows written of the last 3 runs' }).waitFor()
    await expectAccessible(page, 'runs')
    await page.getByLabel('Workflow or job').selectOption({ label: 'sales' })
    await eventually(names).toEqual(['sales', 'sales', 'sales'])
    await page.getByLabel('Status').selectOption('failed')
    await eventually(names).toEqual(['sales'])
    await page.getByLabel('Status').selectOption('missed')
    await editor.button('Clear filters').click()
    await eventually(async () => (await names()).length).toBe(6)
    await page.getByLabel('Workflow or job').selectOption({ label: 'nightly' })
    await eventually(names).toEqual(['nightly', 'nightly', 'nightly'])
    await page.getByLabel('Trigger').selectOption('Command line')
    await eventually(names).toEqual(['nightly'])
  })

  test('a long log opens at its end, and only what is in sight is drawn', async () => {
    const { editor } = await editWorkflow(
      studio,
      workflowOf('{name: count, action: bash, params: {command: seq 20000}}'),
    )
    await editor.button('Run Workflow').click()
    await editor.sees('Workflow completed successfully')
    const drawn = async () => (await editor.page.getByRole('log').innerText()).match(/\b\d+$/gm)
    await eventually(drawn).toContain('20000')
    expect((await drawn()).length).toBeLessThan(1000)
  })

  test('a run is followed and cancelled, and markup in names, logs and rejected rows stays text', async () => {
    const markup = '<img src=x onerror=alert(1)>'
    const project = studio.project({
      ...jobFiles('sales', ['cast: {mapping: {price: float}, on_error: reject}']),
      'data/products.csv': PRODUCTS.replace('4.25', markup),
      'workflows/flow.yaml': workflowOf(
        `{name: "${markup}", action: log, params: {message: "<b>bold</b>"}}`,
        `{name: load, job: ../jobs/sales, depends_on: ["${markup}"]}`,
        '{name: wait, action: delay, params: {seconds: 3600}, depends_on: [load]}',
      ),
    })
    const editor = await studio.visit(`/projects/${project.name}/workflows`)
    const { page } = editor
    const noMarkup = async () => expect(await page.locator('main :is(img, b)').count()).toBe(0)
    await editor.button('Run Workflow').click()
    await editor.node(markup).getByRole('img', { name: 'Succeeded' }).waitFor()
    await noMarkup()
    await page.getByRole('link', { name: 'Open in Runs' }).click()
    await eventually(() => timeline(editor)).toEqual([`${markup} succeeded`, 'load succeeded', 'wait running'])
    await page.getByRole('button', { name: markup }).click()
    await editor.sees(`[${markup}] <b>bold</b>`)
    await noMarkup()
    await page.getByRole('button', { name: /^load/ }).click()
    await page.getByRole('tab', { name: 'Rejected rows (1)' }).click()
    await eventually(async () => (await editor.rows()).flat()).toContain(markup)
    await noMarkup()
    await expectAccessible(page, 'run-rejected')
    await editor.button('Cancel').click()
    await eventually(() => statusOf(editor)).toBe('cancelled')
  })
})
