import { rmSync } from 'node:fs'
import { expect, onTestFinished, test } from 'vitest'
import { serve } from './launch.ts'
import { describeStudio, jobFiles } from './support.ts'

const FILE = 'jobs/job/transformations.yaml'
const withFilter = (expr) => jobFiles('job', [`{filter: {expr: "${expr}"}, name: kept}`])

describeStudio('Studio and the disk', (studio) => {
  test('a change on disk shows up, and with unsaved edits the user chooses', async () => {
    const { project, editor } = await studio.edit(withFilter("id == '1'"))
    project.write(withFilter("id == '2'"))
    await editor.sees("Filter · id == '2'")

    await editor.configure('kept', { Expression: "id == 'mine'" })
    project.write(withFilter("id == 'theirs'"))
    await editor.button('Save').click()
    await editor.sees(/^Not saved/)
    expect(project.read(FILE)).toContain('theirs')
    await editor.button('Load from disk').click()
    await editor.sees("Filter · id == 'theirs'")
    await editor.button('Undo').click()
    await editor.sees("Filter · id == 'mine'")

    project.write(withFilter("id == 'again'"))
    await editor.button('Keep my edits').click()
    await editor.save()
    expect(project.read(FILE)).toContain('mine')

    rmSync(project.path('jobs/job'), { recursive: true })
    await editor.sees(/no longer on disk/)
    await editor.save()
    expect(project.read(FILE)).toContain('mine')
  })

  test('leaving with unsaved edits asks first', async () => {
    const { editor } = await studio.edit(jobFiles('job'))
    const { page } = editor
    await editor.configure('products', { 'Step name': 'goods' })
    await page.getByRole('link', { name: 'Hydra Studio' }).click()
    await editor.sees('Your edits to job will be lost.')
    await editor.submit('Cancel')
    await editor.node('goods').waitFor()
    const asked = page.waitForEvent('dialog')
    await page.close({ runBeforeUnload: true })
    expect((await asked).type()).toBe('beforeunload')
    await (await asked).dismiss()
    await page.getByRole('link', { name: 'Hydra Studio' }).click()
    await editor.submit('Discard edits')
    await page.getByRole('heading', { name: 'Projects' }).waitFor()
  })

  test('a server on one project opens on it, and edits outlast its absence', async () => {
    const project = studio.project(jobFiles('job'))
    let server = await serve(project.root)
    onTestFinished(() => server.stop())
    const editor = await studio.visit('/', { server })
    await editor.page.getByRole('list', { name: 'Jobs' }).getByRole('link', { name: 'job' }).click()
    await editor.configure('products', { 'Step name': 'goods' })
    await server.stop()
    await editor.sees('API offline')
    await editor.button('Save').click()
    await editor.sees(/^Not saved\. The API is offline/)
    server = await serve(project.root, Number(new URL(server.url).port))
    await editor.sees('API online')
    await editor.save()
    expect(project.read('jobs/job/pipeline.yaml')).toBe('pipeline: {from: goods, to: report}\n')
  })

  test('without the link, it says where to find it', async () => {
    const editor = await studio.visit('/', { isSignedIn: false })
    await editor.sees('Sign in to Studio')
    await editor.page.context().request.get(studio.server.link)
    await editor.page.getByRole('heading', { name: 'Projects' }).waitFor()
  })
})
