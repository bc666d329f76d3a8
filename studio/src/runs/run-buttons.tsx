import { RotateCw, Square, StepForward } from 'lucide-react'
import { useState } from 'react'
import type { RunRecord } from '../../../src/core/api/run-record.ts'
import { MASKED } from '../../../src/core/placeholders/secrets.ts'
import { call } from '../api/client.ts'
import { isActive } from '../api/follow-run.ts'
import { TextField } from '../forms/text-field.tsx'
import { go } from '../shell/place.tsx'
import { ActionDialog, ask } from '../ui/ask.tsx'
import { Button } from '../ui/button.tsx'
import { toastFailure } from '../ui/feedback.tsx'
import { ownName } from './facts.ts'

interface RunProps {
  project: string
  run: RunRecord
}

/** Starts a run like an earlier one. Secret parameters were not recorded, so it asks for them. */
function RepeatDialog({ project, run, resumes, onDone }: RunProps & { resumes: boolean; onDone: () => void }) {
  const [typed, setTyped] = useState<Record<string, string>>({})
  const { kind, name, date, environment: env } = run
  const given = Object.entries(run.parameters).filter(([key]) => run.kind === 'job' || run.given?.includes(key))
  const hidden = given.filter(([, value]) => value.includes(MASKED)).map(([key]) => key)
  const start = async (): Promise<void> => {
    const secrets = Object.fromEntries(Object.entries(typed).filter(([, value]) => value !== ''))
    const parameters = { ...Object.fromEntries(given.filter(([key]) => !hidden.includes(key))), ...secrets }
    const { id } = await (resumes
      ? call('resumeRun', { project, run: run.id, body: { parameters: secrets } })
      : call('startRun', { project, body: { kind, name: ownName(run) ?? name, env, date, parameters } }))
    await go({ project, section: 'runs', name: id })
  }
  const scope = resumes ? 'Only what did not succeed runs' : 'Everything runs again, also what succeeded'
  return (
    <ActionDialog
      title={resumes ? `Resume ${name}?` : `Run ${name} again?`}
      description={`${scope}, with the same parameters and the date ${date}${env ? `, in ${env}` : ''}.`}
      action={resumes ? 'Resume' : 'Run again'}
      run={start}
      onDone={onDone}
    >
      {hidden.length > 0 &&
        hidden.map((key) => (
          <TextField
            key={key}
            label={key}
            help="A secret, so it was not recorded."
            isSecret
            value={typed[key] ?? ''}
            onChange={(value) => setTyped({ ...typed, [key]: value })}
          />
        ))}
    </ActionDialog>
  )
}

export function RunButtons({ project, run }: RunProps) {
  const { trigger, status } = run
  if (trigger.type === 'workflow')
    return <Button onClick={() => go({ project, section: 'runs', name: trigger.id })}>Open the workflow's run</Button>
  if (isActive(run)) {
    return (
      <Button icon={Square} onClick={() => call('cancelRun', { project, run: run.id }).catch(toastFailure)}>
        Cancel
      </Button>
    )
  }
  const name = ownName(run)
  if (name === undefined) return null
  const repeat = (resumes: boolean) => ask((answer) => <RepeatDialog {...{ project, run, resumes }} onDone={answer} />)
  return (
    <>
      <Button variant="quiet" onClick={() => go({ project, section: `${run.kind}s`, name })}>
        Open {run.kind}
      </Button>
      <Button icon={RotateCw} onClick={() => repeat(false)}>
        Run again
      </Button>
      {(status === 'failed' || status === 'cancelled' || status === 'interrupted') && (
        <Button variant="primary" icon={StepForward} onClick={() => repeat(true)}>
          Resume
        </Button>
      )}
    </>
  )
}
