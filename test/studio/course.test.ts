import { existsSync, readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { centreOf, type Editor } from './editor.ts'
import { describeStudio, eventually, PRODUCTS, Project } from './support.ts'
import { show, stepsIn } from './workflow-support.ts'

const MANIFESTS = ['destinations.yaml', 'pipeline.yaml', 'sources.yaml', 'transformations.yaml']
const CONNECTORS = ['CSV', 'JSON', 'Parquet', 'MySQL', 'PostgreSQL', 'MongoDB']
const SOURCE = 'source_csv_1'

/** The first four lessons, each on what the one before it saved. */
class Course {
  readonly editor: Editor
  readonly project: Project

  constructor(editor: Editor, project: Project) {
    this.editor = editor
    this.project = project
  }

  manifest = (name) => parse(this.project.read(`jobs/first-job/${name}.yaml`))
  items = async (group) => (await this.editor.group(group)).getByRole('button').allTextContents()
  headings = () => this.editor.page.locator('.palette-heading').allInnerTexts()
  labels = () => this.editor.dialog().locator('label').allTextContents()
  breadcrumb = () => this.editor.page.getByRole('navigation', { name: 'Breadcrumb' }).textContent()
  isReady = (name) => this.editor.badge(name).waitFor({ state: 'detached' })

  async remove(...names: string[]): Promise<void> {
    for (const name of names) {
      await this.editor.node(name).click()
      await this.editor.page.keyboard.press('Delete')
      await this.editor.node(name).waitFor({ state: 'detached' })
    }
  }

  async create(button: string, label: string, name: string): Promise<void> {
    await this.editor.button(button).click()
    await this.editor.field(label).fill(name)
    await this.editor.submit('Create')
  }

  /** A form saved with its required field empty keeps the badge. */
  async keepsBadge(name: string, required: string): Promise<void> {
    await this.editor.open(name)
    expect((await this.labels()).filter((label) => label.endsWith(' *'))).toEqual([`${required} *`])
    await this.editor.submit()
    await this.editor.badge(name).waitFor()
  }

  async isRefused(count: string, ...edges: [string, string][]): Promise<void> {
    const { editor } = this
    for (const [from, to] of edges)
      await editor.drag(await centreOf(editor.output(from)), await centreOf(editor.node(to)))
    await editor.sees(count)
    expect(await editor.page.locator('[role=dialog], [role=alert]').count()).toBe(0)
  }

  async jobs(): Promise<void> {
    const { editor, project } = this
    const { page } = editor
    await editor.sees('API online')
    await this.create('New project', 'Project name', 'studio-course')
    project.write({ 'data/products.csv': PRODUCTS, 'data/stock.json': '[{"id":"9","item":"nib","shelf":"B"}]' })
    await this.create('New workflow', 'Workflow name', 'first-workflow')
    await editor.button('Trigger: manual').waitFor()
    // The workflow scene has no + button and no transformations, and has the Webhook action.
    expect(await page.locator('.lucide-plus').count()).toBe(await editor.button('Zoom in').count())
    expect(await this.headings()).toEqual(['Jobs (0)', 'Actions', 'Containers'])
    expect(await this.items('Actions')).toContain('Webhook')

    await show(editor, 'Jobs configuration')
    const plus = await centreOf(editor.button('New job'))
    expect(plus.x < 60 && plus.y > 660).toBe(true)
    await this.create('New job', 'Job name', 'first-job')
    await editor.sees('0 nodes · 0 edges')
    expect(readdirSync(project.path('jobs/first-job')).sort()).toEqual(MANIFESTS)
    await this.create('New job', 'Job name', 'spare')
    const tabs = page.getByRole('navigation', { name: 'Jobs' }).getByRole('link')
    expect(await tabs.allTextContents()).toEqual(['first-job', 'spare'])
    expect(await tabs.last().getAttribute('aria-current')).toBe('page')
    await editor.drop('Sources', 'JSON', 140, 120)
    await editor.sees('1 nodes · 0 edges')
    await editor.showJob('first-job')
    await editor.sees('0 nodes · 0 edges')

    await show(editor, 'Workflow configuration')
    await eventually(this.headings).toContain('Jobs (2)')
    expect(await this.items('Jobs')).toEqual(['first-job', 'spare'])
    const menuOfSpare = async () => editor.button('spare', await editor.group('Jobs')).click({ button: 'right' })
    await menuOfSpare()
    const entries = page.getByRole('menu').locator('> *')
    expect(await entries.evaluateAll((all) => all.map((one) => one.textContent || one.role))).toEqual([
      'Rename',
      'Archive',
      'separator',
      'Delete',
    ])
    await page.keyboard.press('Escape')

    await editor.drop('Jobs', 'first-job', 200, 120)
    await editor.drop('Jobs', 'spare', 500, 120)
    const archive = async () => {
      await menuOfSpare()
      await page.getByRole('menuitem', { name: 'Archive' }).click()
    }
    for (const isSaved of [false, true]) {
      if (isSaved) await editor.save()
      await archive()
      await editor.sees(/Remove the node first/)
      await editor.submit('OK')
    }
    await this.remove('spare')
    await archive()
    await eventually(this.headings).toContain('Jobs (1)')
    expect(readdirSync(project.path('jobs/spare.backup')).sort()).toEqual(MANIFESTS)
    expect(Object.keys(stepsIn(project, 'first-workflow'))).toEqual(['first-job'])

    await editor.node('first-job').dblclick()
    await eventually(this.breadcrumb).toBe('first-workflow / first-job')
    expect(await page.getByRole('dialog').count()).toBe(0)
    expect((await this.headings()).slice(0, 3)).toEqual(['Sources (7)', 'Transformations (18)', 'Destinations (6)'])
  }

  async sources(): Promise<void> {
    const { editor, project } = this
    const { page } = editor
    await editor.drop('Sources', 'CSV', 140, 70)
    await Promise.all([editor.sees('1 nodes · 0 edges'), editor.sees('Valid')])
    await this.keepsBadge(SOURCE, 'File path')
    // A path to nowhere is never read as an empty file.
    await editor.configure(SOURCE, { 'File path': './elsewhere/products.csv' })
    await this.isReady(SOURCE)
    await editor.problem(SOURCE).waitFor()
    await editor.open(SOURCE)
    await editor.button('Browse').click()
    await editor.button('data').click()
    await page.getByRole('button', { name: 'products.csv' }).click()
    await editor.submit('Choose')
    await editor.submit()
    await editor.problem(SOURCE).waitFor({ state: 'detached' })

    await editor.drop('Sources', 'PostgreSQL', 140, 180)
    await editor.open('source_postgresql_2')
    expect(await page.getByRole('radio').allTextContents()).toEqual(['Table', 'SQL query'])
    expect((await this.labels()).slice(2)).toEqual(['Table *', 'Host *', 'Port', 'Database *', 'User *', 'Password'])
    expect(await editor.field('Port').inputValue()).toBe('5432')
    await editor.sees('${ENV:MY_SECRET}')
    await editor.field('Password').fill('typed-in-clear')
    await editor.submit()
    await editor.drop('Sources', 'Web API', 420, 180)
    await editor.open('source_web_api_3')
    expect(await this.labels()).toEqual(['Step name', 'URL *', 'Method'])
    expect(await editor.field('Method').inputValue()).toBe('GET')
    expect(await editor.field('Method').locator('option').allTextContents()).toEqual(['GET', 'POST', 'PUT', 'DELETE'])
    await editor.submit()
    await editor.save()
    // A typed password cannot end up in a file that is committed.
    const committed = ['.hydra/layout/jobs/first-job.json', 'jobs/first-job/sources.yaml'].map(project.read).join()
    expect(committed).toContain('${ENV:FIRST_JOB_SOURCE_POSTGRESQL_2_PASSWORD}')
    expect(committed).not.toContain('typed-in-clear')
    await this.remove('source_postgresql_2', 'source_web_api_3')
  }

  async transformations(): Promise<void> {
    const { editor } = this
    const [filter, select, second, union] = [
      'transform_filter_4',
      'transform_select_5',
      'source_json_6',
      'transform_union_7',
    ]
    const names = await this.items('Transformations')
    expect([names.length, names[0], names.at(-1)]).toEqual([18, 'Filter', 'Script'])
    await editor.drop('Transformations', 'Filter', 400, 70)
    await editor.connect(SOURCE, filter)
    await editor.sees('2 nodes · 1 edges')
    await this.keepsBadge(filter, 'Expression')
    await editor.configure(filter, { Expression: "item != 'ink'" })
    await this.isReady(filter)
    await editor.drop('Transformations', 'Select', 660, 70)
    await editor.connect(filter, select)
    await editor.open(select)
    for (const column of ['id', 'item']) {
      await editor.field('Columns').fill(column)
      await editor.page.keyboard.press('Enter')
    }
    await editor.dialog().getByRole('heading').click()
    await editor.submit()
    expect(await editor.input(SOURCE).count()).toBe(0)
    await this.isRefused('3 nodes · 2 edges', [select, SOURCE])

    await editor.drop('Sources', 'JSON', 400, 200)
    await editor.configure(second, { 'File path': 'data/stock.json' })
    await editor.drop('Transformations', 'Union', 920, 70)
    await editor.connect(select, union, 0)
    await editor.connect(second, union, 1)
    await Promise.all([editor.sees('5 nodes · 4 edges'), editor.sees('Valid')])
    // Sides that do not share their columns leave some empty.
    await editor.node(union).click()
    await eventually(() => editor.rows()).toEqual([
      ['1', 'pen', 'null'],
      ['3', 'pad', 'null'],
      ['9', 'nib', 'B'],
    ])
  }

  async destination(): Promise<void> {
    const { editor, project } = this
    const { page } = editor
    const end = 'dest_csv_8'
    expect(await this.items('Sources')).toEqual([...CONNECTORS, 'Web API'])
    expect(await this.items('Destinations')).toEqual(CONNECTORS)
    await editor.drop('Destinations', 'CSV', 800, 250)
    await editor.connect('transform_union_7', end)
    await this.keepsBadge(end, 'File path')
    await editor.configure(end, { 'File path': './output/result.csv' })
    await this.isReady(end)
    expect(await editor.output(end).count()).toBe(0)
    await editor.drop('Destinations', 'JSON', 140, 200)
    await editor.sees(/A job writes to one destination/)
    await Promise.all([editor.sees('6 nodes · 5 edges'), editor.sees('Valid')])
    expect(await page.getByRole('img', { name: 'Needs setup' }).count()).toBe(0)

    // Selecting on both sides aligns the union.
    await editor.dropAt('Transformations', 'Select', await editor.middleOf('source_json_6', 'transform_union_7'))
    await editor.open('transform_select_9')
    for (const column of ['id', 'item']) {
      await editor.field('Columns').fill(column)
      await page.keyboard.press('Enter')
    }
    await editor.dialog().getByRole('heading').click()
    await editor.submit()
    await editor.save()
    expect(this.manifest('transformations').transformations.steps.flatMap(Object.keys)).toEqual([
      'filter',
      'select',
      'union',
    ])
    expect((await project.hdrctl('run', 'jobs/first-job')).code).toBe(0)
    expect(project.read('output/result.csv')).toBe('id,item\n1,pen\n3,pad\n9,nib\n')
    expect(await (await editor.manifest('Transformations')).innerText()).toMatch(/- filter:.*- select:.*- union:/s)
    expect((await (await editor.manifest('Pipeline')).innerText()).match(/(?:from|to): .*/g)).toEqual([
      `from: ${SOURCE}`,
      `to: ${end}`,
    ])
    await editor.button('Hydra DSL').click()

    await page.keyboard.press('Control+A')
    await editor.node(SOURCE).click({ modifiers: ['Control'] })
    await page.keyboard.press('Delete')
    await editor.sees('1 nodes · 0 edges')
    const [from, to] = [await centreOf(editor.node(SOURCE)), await editor.spot(140, 120)]
    await editor.drag(from, to)
  }

  async validity(): Promise<void> {
    const { editor, project } = this
    const [cast, filter, end] = ['transform_cast_10', 'transform_filter_11', 'dest_csv_12']
    await editor.drop('Transformations', 'Cast', 400, 120)
    await editor.configure(cast, { 'Types (JSON)': '{"price":"float",' })
    await Promise.all([editor.sees('1 node needs setup'), editor.sees('Valid')])
    await editor.configure(cast, { 'Types (JSON)': '{"price":"float","qty":"int"}' })
    await this.isReady(cast)
    await editor.drop('Transformations', 'Filter', 660, 120)
    await editor.configure(filter, { Expression: 'price > 0' })
    await editor.drop('Destinations', 'CSV', 920, 120)
    await editor.open(end)
    await editor.button('Browse').click()
    await editor.field('File name').fill('studio-output.csv')
    await editor.submit('Choose')
    await editor.submit()

    // In the wrong order, the filter would compare text.
    await editor.connect(SOURCE, filter)
    await editor.problem(filter).waitFor()
    await editor.button('Undo').click()
    await editor.connect(cast, filter)
    await this.isRefused('4 nodes · 1 edges', [filter, cast], [cast, filter], [SOURCE, filter], [filter, SOURCE])
    await editor.connect(SOURCE, cast)
    await editor.connect(filter, end)
    await Promise.all([editor.sees('4 nodes · 3 edges'), editor.sees('Valid')])
    expect(await editor.page.getByRole('img', { name: 'Needs setup' }).count()).toBe(0)
    await editor.save()
    expect(this.manifest('transformations').transformations.steps).toEqual([
      { cast: { mapping: { price: 'float', qty: 'int' } } },
      { filter: { expr: 'price > 0' } },
    ])
    expect(Object.keys(this.manifest('sources').sources)).toEqual([SOURCE])
    expect(this.manifest('pipeline').pipeline).toEqual({ from: SOURCE, to: end })

    await editor.page.getByRole('link', { name: 'first-workflow' }).click()
    await editor.button('Run Workflow').click()
    await editor.sees('Workflow completed successfully')
    expect(project.read('studio-output.csv')).toBe('id,item,price,qty\n1,pen,1.5,10\n3,pad,4.25,\n')
    await show(editor, 'Runs')
    await editor.page.getByRole('row', { name: /first-workflow succeeded/ }).waitFor()
  }
}

describeStudio('the course', (studio) => {
  test('goes from an empty workspace to a workflow that has run', { timeout: 600_000 }, async () => {
    const project = new Project(studio.workspace, 'studio-course')
    expect(existsSync(project.root)).toBe(false)
    const course = new Course(await studio.visit('/'), project)
    await course.jobs()
    await course.sources()
    await course.transformations()
    await course.destination()
    await course.validity()
  })
})
