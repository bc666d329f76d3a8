import { expect, onTestFinished, test } from 'vitest'
import { serve } from './launch.ts'
import { describeStudio, eventually, jobFiles } from './support.ts'
import { editWorkflow, stepsIn, workflowOf } from './workflow-support.ts'

const saying = (message) => workflowOf(`{name: tell, action: log, params: {message: ${message}}}`)

describeStudio('nothing is lost', (studio) => {
  test('when two tabs edit one job', async () => {
    const { project, editor: one } = await studio.edit(jobFiles('job', [`{filter: {expr: "id == '1'"}, name: kept}`]))
    const two = await studio.visit(`/projects/${project.name}/jobs`)
    const saved = () => project.read('jobs/job/transformations.yaml')
    await one.configure('kept', { Expression: "id == 'one'" })
    await two.configure('kept', { Expression: "id == 'two'" })
    await one.save()
    await two.button('Save').click()
    await two.sees(/^Not saved/)
    expect(saved()).toContain("'one'")
    await two.button('Keep my edits').click()
    await two.save()
    expect(saved()).toContain("'two'")
    await one.sees("Filter · id == 'two'")
    await one.button('Undo').click()
    await one.sees("Filter · id == 'one'")
  })

  test('when a workflow changes on disk', async () => {
    const { project, editor } = await editWorkflow(studio, saying('first'))
    project.write({ 'workflows/flow.yaml': saying('second') })
    await editor.sees('Log · second')
    await editor.configure('tell', { Message: 'mine' })
    project.write({ 'workflows/flow.yaml': saying('theirs') })
    await editor.button('Run Workflow').click()
    await editor.sees(/^Not saved/)
    await editor.button('Load from disk').click()
    await editor.sees('Log · theirs')
    await editor.button('Undo').click()
    await editor.save()
    expect(stepsIn(project).tell.params.message).toBe('mine')
  })

  test('when the server stops under a run and an edit, and comes back', async () => {
    const project = studio.project({
      'workflows/flow.yaml': workflowOf(
        '{name: first, action: bash, params: {command: "echo once >> done"}}',
        '{name: wait, action: wait_for_file, params: {path: ready, stable_for: 0}, depends_on: [first]}',
      ),
    })
    let server = await serve(project.root)
    onTestFinished(() => server.stop())
    const editor = await studio.visit(`/projects/${project.name}/workflows`, { server })
    await editor.button('Run Workflow').click()
    await editor.node('wait').getByRole('img', { name: 'Running' }).waitFor()
    await editor.configure('wait', { 'File path': 'done' })
    await server.stop()
    await editor.sees('API offline')
    await editor.button('Save').click()
    await editor.sees(/^Not saved\. The API is offline/)
    server = await serve(project.root, Number(new URL(server.url).port))
    await editor.sees('API online')
    await editor.save()
    await editor.page.getByRole('link', { name: 'Open in Runs' }).click()
    await editor.button('Resume').click()
    await editor.submit('Resume')
    await eventually(() => editor.page.getByRole('status', { name: 'Status' }).textContent()).toBe('succeeded')
    expect(project.read('done')).toBe('once\n')
  })
})
