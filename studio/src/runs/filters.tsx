import { create } from 'zustand'
import { RUN_STATUSES, type RunRecord, type RunStatus } from '../../../src/core/api/run-record.ts'
import { useJobs, useWorkflows } from '../api/queries.ts'
import { TRIGGERS } from './facts.ts'

export interface Filters {
  readonly kind?: 'job' | 'workflow' | undefined
  readonly path?: string | undefined
  readonly status?: RunStatus | undefined
  readonly trigger?: RunRecord['trigger']['type'] | undefined
}

/** By project. They outlast a look at one run. */
const useAllFilters = create<Record<string, Filters | undefined>>(() => ({}))
const NONE: Filters = {}

export const useFilters = (project: string): Filters => useAllFilters((all) => all[project]) ?? NONE
export const setFilters = (project: string, filters: Filters): void => useAllFilters.setState({ [project]: filters })

export function FilterBar({ project }: { project: string }) {
  const filters = useFilters(project)
  const { kind, path, status, trigger } = filters
  const change = (part: Filters): void => setFilters(project, { ...filters, ...part })
  const workflows = useWorkflows(project).data?.workflows ?? []
  const jobs = useJobs(project).data?.jobs ?? []
  const chooseSubject = (value: string): void =>
    change(
      value === 'job' || value === 'workflow'
        ? { kind: value, path: undefined }
        : { kind: undefined, path: value || undefined },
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
        onChange={({ target }) => change({ status: (target.value as RunStatus) || undefined })}
      >
        <option value="">Any status</option>
        {RUN_STATUSES.map((one) => (
          <option key={one}>{one}</option>
        ))}
      </select>
      <select
        className="input"
        aria-label="Trigger"
        value={trigger ?? ''}
        onChange={({ target }) => change({ trigger: (target.value || undefined) as Filters['trigger'] })}
      >
        <option value="">Any trigger</option>
        {Object.entries(TRIGGERS).map(([type, label]) => (
          <option key={type} value={type}>
            {label}
          </option>
        ))}
      </select>
    </div>
  )
}
