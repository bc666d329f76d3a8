import { create } from 'zustand'
import { RUN_STATUSES, type RunStatus } from '../../../src/core/api/run-record.ts'
import { useJobs, useWorkflows } from '../api/queries.ts'

export interface Filters {
  readonly kind?: 'job' | 'workflow' | undefined
  readonly path?: string | undefined
  readonly status?: RunStatus | undefined
}

/** By project. They outlast a look at one run. */
const useAllFilters = create<Record<string, Filters | undefined>>(() => ({}))
const NONE: Filters = {}

export const useFilters = (project: string): Filters => useAllFilters((all) => all[project]) ?? NONE
export const setFilters = (project: string, filters: Filters): void => useAllFilters.setState({ [project]: filters })

export function FilterBar({ project }: { project: string }) {
  const { kind, path, status } = useFilters(project)
  const workflows = useWorkflows(project).data?.workflows ?? []
  const jobs = useJobs(project).data?.jobs ?? []
  const chooseSubject = (value: string): void =>
    setFilters(
      project,
      value === 'job' || value === 'workflow' ? { kind: value, status } : { path: value || undefined, status },
    )
  return (
    <div className="row filters">
      <select
        className="input"
        aria-label="Workflow or job"
        value={path ?? kind ?? ''}
        onChange={({ target }) => chooseSubject(target.value)}
      >
        <option value="">Workflows and jobs</option>
        <optgroup label="Workflows">
          <option value="workflow">All workflows</option>
          {workflows.map(({ name }) => (
            <option key={name} value={`workflows/${name}.yaml`}>
              {name}
            </option>
          ))}
        </optgroup>
        <optgroup label="Jobs">
          <option value="job">All jobs</option>
          {jobs.map(({ name }) => (
            <option key={name} value={`jobs/${name}`}>
              {name}
            </option>
          ))}
        </optgroup>
      </select>
      <select
        className="input"
        aria-label="Status"
        value={status ?? ''}
        onChange={({ target }) => setFilters(project, { kind, path, status: (target.value as RunStatus) || undefined })}
      >
        <option value="">Any status</option>
        {RUN_STATUSES.map((one) => (
          <option key={one}>{one}</option>
        ))}
      </select>
    </div>
  )
}
