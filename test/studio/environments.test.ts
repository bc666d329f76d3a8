import { statSync } from 'node:fs'
import { expect, test } from 'vitest'
import { expectAccessible } from './accessibility.ts'
import { describeStudio } from './support.ts'
import { workflowOf } from './workflow-support.ts'

const DECLARED =
  '# Tuned by hand.\nparameters:\n  least: { type: float, default: 100 }  # euros\n  api_key: { default: kept-secret }\n'

describeStudio('the Environments page', (studio) => {
  test('lists what is missing, keeps secrets write-only, and sets the values that a run gets', async () => {
    const project = studio.project({
      'parameters.yaml': DECLARED,
      'workflows/flow.yaml': workflowOf(
        '{name: note, action: bash, params: {command: "echo {{ param:least }} {{ param:region }} ${ENV:SHOP_PASSWORD} > noted"}}',
      ),
    })
    const editor = await studio.visit(`/projects/${project.name}/environments`)
    const { page } = editor
    const answer = async (button, values) => {
      await editor.button(button).click()
      for (const [label, value] of Object.entries(values)) await editor.field(label).fill(value)
      await editor.submit()
    }
    await editor.sees('Used in workflows/flow.yaml')
    await expectAccessible(page, 'environments-shared')
    await answer('Set SHOP_PASSWORD', { Value: 'shared-secret' })
    expect(await editor.text('Not defined').count()).toBe(0)
    await answer('New parameter', { Name: 'region', Default: 'north' })
    await editor.button('Edit least').click()
    await editor.field('Default').fill('many')
    await editor.button('Save').click()
    await editor.dialog().getByRole('alert').waitFor()
    await expectAccessible(page, 'environments-parameter')
    await editor.field('Default').fill('50')
    await editor.submit()
    await answer('Edit api_key', {})
    expect(project.read('parameters.yaml').startsWith(DECLARED.replace('100', '50'))).toBe(true)

    await editor.button('New environment').click()
    await editor.field('Environment name').fill('prod')
    await editor.submit('Create')
    await answer('Override SHOP_PASSWORD', { Value: 'prod-secret' })
    await answer('Edit region', { Value: 'south' })
    await expectAccessible(page, 'environments-prod')
    await editor.button('Replace SHOP_PASSWORD').click()
    expect(await editor.field('Value').inputValue()).toBe('')
    expect(await page.content()).not.toContain('-secret')
    await editor.submit('Cancel')
    expect(statSync(project.path('.env.prod')).mode & 0o777).toBe(0o600)
    await project.hdrctl('workflow', 'run', 'workflows/flow.yaml', '--env', 'prod')
    expect(project.read('noted')).toBe('50.0 south prod-secret\n')

    await editor.button('Delete environment').click()
    await editor.submit('Delete')
    expect([project.exists('.env.prod'), project.exists('environments/prod.yaml')]).toEqual([false, false])
    for (const name of ['region', 'SHOP_PASSWORD']) {
      await editor.button(`Remove ${name}`).click()
      await editor.submit('Remove')
    }
    await editor.sees('Not defined')
    expect(project.read('parameters.yaml')).toBe(DECLARED.replace('100', '50'))
  })
})
