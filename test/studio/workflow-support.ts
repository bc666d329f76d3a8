import { parse } from 'yaml'
import type { Editor } from './editor.ts'
import type { Project, Studio } from './support.ts'

export const workflowOf = (...steps: string[]) =>
  `workflow:\n  steps:${steps.map((step) => `\n    - ${step}`).join('') || ' []'}\n`

export const stepsIn = (project: Project, name = 'flow') =>
  Object.fromEntries(parse(project.read(`workflows/${name}.yaml`)).workflow.steps.map((step) => [step.name, step]))

/** Goes to a section of the top bar. */
export const show = ({ page }: Editor, section: string) =>
  page.getByRole('navigation', { name: 'Project' }).getByRole('link', { name: section }).click()

/** A new project, open on its workflow `flow`. */
export async function editWorkflow(studio: Studio, text: string, files: Record<string, string> = {}) {
  const project = studio.project({ 'workflows/flow.yaml': text, ...files })
  const editor = await studio.visit(`/projects/${project.name}/workflows`)
  await editor.canvas().waitFor()
  return { project, editor }
}
