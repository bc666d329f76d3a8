import type { Locator, Page } from 'playwright-core'

export interface Spot {
  x: number
  y: number
}

export async function centreOf(locator: Locator): Promise<Spot> {
  await locator.waitFor()
  const box = await locator.boundingBox()
  if (!box) throw new Error(`${locator} is not shown`)
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 }
}

/** Studio as a user meets it: by labels, with a real pointer and keyboard. */
export class Editor {
  readonly page: Page

  constructor(page: Page) {
    this.page = page
  }

  button = (name: string, within: Page | Locator = this.page) => within.getByRole('button', { name, exact: true })
  text = (text: string | RegExp) => this.page.getByText(text, { exact: true })
  /** Waits until the screen shows it. */
  sees = (text: string | RegExp) => this.text(text).first().waitFor()
  canvas = () => this.page.locator('.canvas')
  nodes = () => this.page.locator('.react-flow__node')
  node = (name: string) => this.nodes().filter({ has: this.text(name) })
  edge = (from: string, to: string) => this.page.locator(`.react-flow__edge[aria-label^="Edge from ${from} to ${to}"]`)
  badge = (name: string) => this.node(name).getByRole('img', { name: 'Needs setup' })
  problem = (name: string) => this.node(name).getByRole('img', { name: /^Problem/ })
  output = (name: string) => this.node(name).locator('.react-flow__handle-right')
  input = (name: string, index = 0) => this.node(name).locator('.react-flow__handle-left').nth(index)
  dialog = () => this.page.getByRole('dialog').last()
  /** The control with this label, in the open dialog. */
  field = (label: string) =>
    this.dialog()
      .getByLabel(new RegExp(`^${label.replace(/[()]/g, '\\$&')}(?: \\*)?$`))
      .and(this.page.locator('input, select, .cm-content'))

  async drag(from: Spot, to: Spot): Promise<void> {
    const { mouse } = this.page
    await mouse.move(from.x, from.y)
    await mouse.down()
    await mouse.move(from.x + 4, from.y + 4)
    await mouse.move(to.x, to.y, { steps: 3 })
    await mouse.up()
  }

  /** Unfolds a group of the palette, and gives its list. */
  async group(name: string): Promise<Locator> {
    const heading = this.page.getByRole('complementary', { name: 'Palette' }).getByRole('button', { name })
    if ((await heading.first().getAttribute('aria-expanded')) === 'false') await heading.first().click()
    return this.page.getByRole('list', { name })
  }

  /** A point of the canvas, from its top left corner. */
  async spot(x: number, y: number): Promise<Spot> {
    const box = await this.canvas().boundingBox()
    return { x: (box?.x ?? 0) + x, y: (box?.y ?? 0) + y }
  }

  async dropAt(group: string, item: string, spot: Spot): Promise<void> {
    const entry = this.button(item, await this.group(group))
    await entry.scrollIntoViewIfNeeded()
    await this.drag(await centreOf(entry), spot)
  }

  async drop(group: string, item: string, x: number, y: number): Promise<void> {
    await this.dropAt(group, item, await this.spot(x, y))
  }

  async connect(from: string, to: string, input = 0): Promise<void> {
    await this.drag(await centreOf(this.output(from)), await centreOf(this.input(to, input)))
  }

  /** The middle of the edge between two nodes. */
  async middleOf(from: string, to: string): Promise<Spot> {
    const [start, end] = [await centreOf(this.output(from)), await centreOf(this.input(to))]
    return { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 }
  }

  /** The labels of the open form, without their asterisks. */
  async labels(): Promise<string[]> {
    return (await this.dialog().locator('label').allTextContents()).map((label) => label.replace(' *', ''))
  }

  async showJob(name: string): Promise<void> {
    await this.page.getByRole('navigation', { name: 'Jobs' }).getByRole('link', { name, exact: true }).click()
    await this.page.getByRole('heading', { name, exact: true }).waitFor()
  }

  async unfoldMore(): Promise<void> {
    const more = this.dialog().getByRole('button', { name: /^More/ })
    if ((await more.count()) > 0) await more.click()
  }

  async open(name: string): Promise<void> {
    // A node out of sight must fail here: the driver would scroll to it, and the canvas scroll back between the clicks.
    await this.page.waitForFunction(
      (node) => {
        const { x, y, width, height } = node.getBoundingClientRect()
        return node.contains(node.ownerDocument.elementFromPoint(x + width / 2, y + height / 2))
      },
      await this.node(name).elementHandle(),
    )
    await this.node(name).dblclick()
    await this.dialog().waitFor()
  }

  /** Presses the dialog's own button, and waits for it to close. */
  async submit(label = 'Save'): Promise<void> {
    const before = await this.page.locator('[role=dialog]').count()
    await this.button(label, this.dialog()).click()
    await this.page
      .locator('[role=dialog]')
      .nth(before - 1)
      .waitFor({ state: 'detached' })
  }

  async configure(name: string, values: Record<string, string>): Promise<void> {
    await this.open(name)
    for (const [label, value] of Object.entries(values)) await this.field(label).fill(value)
    await this.submit()
  }

  async save(): Promise<void> {
    await this.button('Save').click()
    await this.sees('Saved ✓')
  }

  /** Shows a tab of Hydra DSL, and gives its editor. */
  async manifest(tab: string): Promise<Locator> {
    if ((await this.button('Hydra DSL').getAttribute('aria-pressed')) === 'false')
      await this.button('Hydra DSL').click()
    await this.page.getByRole('tab', { name: tab }).click()
    return this.page.getByRole('textbox', { name: `${tab.toLowerCase()}.yaml` })
  }

  /** The cells of the grid that are in sight, row by row. */
  rows(): Promise<(string | null)[][]> {
    return this.page
      .locator('.grid tbody tr')
      .evaluateAll((rows) => rows.map((row) => Array.from(row.querySelectorAll('td'), (cell) => cell.textContent)))
  }
}
