import { Layers, Plus, Trash2 } from 'lucide-react'
import { call } from '../api/client.ts'
import { POLL_MILLISECONDS, refresh, useApi } from '../api/queries.ts'
import { go, Link } from '../shell/place.tsx'
import { askName, confirm } from '../ui/ask.tsx'
import { Button } from '../ui/button.tsx'
import { Empty, Failure, Loading } from '../ui/feedback.tsx'
import { Parameters } from './parameters.tsx'
import { Variables } from './variables.tsx'
import './environments.css'

function createEnvironment(project: string): Promise<void> {
  return askName({
    title: 'New environment',
    description: 'It has parameter values and variables of its own. The shared ones fill in the rest.',
    label: 'Environment name',
    action: 'Create',
    async run(env) {
      await call('saveEnvironment', { project, env, body: {} })
      await refresh('listEnvironments')
      await go({ project, section: 'environments', name: env })
    },
  })
}

function deleteEnvironment(project: string, env: string): Promise<boolean> {
  return confirm({
    title: `Delete ${env}?`,
    description: `Its parameter values and its variables in .env.${env} are removed. This cannot be undone.`,
    action: 'Delete',
    isDanger: true,
    async run() {
      await call('deleteEnvironment', { project, env })
      await go({ project, section: 'environments' }, { replace: true })
      await refresh('listEnvironments')
    },
  })
}

/** With no `name`, it shows what all environments share. */
export function EnvironmentsPage({ project, name }: { project: string; name: string | undefined }) {
  const { data, error } = useApi('listEnvironments', { project }, { refetchInterval: POLL_MILLISECONDS })
  if (!data) return error ? <Failure title="The environments cannot be read" error={error} /> : <Loading />
  const own = data.environments.find((one) => one.name === name)
  const shown = name === undefined ? data.shared : own
  return (
    <div className="page wide environments">
      <div className="row">
        <h1 className="spacer">Environments</h1>
        <Button icon={Plus} onClick={() => createEnvironment(project)}>
          New environment
        </Button>
      </div>
      <div className="row environment-tabs">
        <nav className="row spacer" aria-label="Environments">
          {[{ ...data.shared, name: undefined }, ...data.environments].map((one) => (
            <Link
              key={one.name ?? ''}
              className="tab"
              to={{ project, section: 'environments', name: one.name }}
              aria-current={one.name === name ? 'page' : undefined}
            >
              {one.name ?? 'Shared'}
              {one.missing.length > 0 && (
                <span className="dot" data-tone="warning" role="img" aria-label="(lacks variables)" />
              )}
            </Link>
          ))}
        </nav>
        {own && (
          <Button variant="quiet" icon={Trash2} onClick={() => deleteEnvironment(project, own.name)}>
            Delete environment
          </Button>
        )}
      </div>
      {shown ? (
        <>
          <Variables project={project} env={name} own={shown} inherited={own ? data.shared.variables : []} />
          <Parameters project={project} declared={data.parameters} environment={own} />
        </>
      ) : (
        <Empty icon={Layers} title={`There is no environment named ${name}`} />
      )}
    </div>
  )
}
