import { keepPreviousData } from '@tanstack/react-query'
import { useApi } from '../api/queries.ts'
import { Field } from '../forms/fields.tsx'
import { Segmented } from '../ui/choices.tsx'

/** As in a workflow's manifest. */
export type Trigger = Readonly<Record<string, string>>

const STARTS: Record<string, Trigger> = {
  manual: { type: 'manual' },
  schedule: { type: 'schedule', cron: '0 2 * * *', timezone: Intl.DateTimeFormat().resolvedOptions().timeZone },
  webhook: { type: 'webhook', token: '${ENV:WEBHOOK_TOKEN}' },
}
const TYPES = [
  { value: 'manual', label: 'Manual' },
  { value: 'schedule', label: 'Schedule' },
  { value: 'webhook', label: 'Webhook' },
]

export function TriggerFields({ trigger, onChange }: { trigger: Trigger; onChange: (trigger: Trigger) => void }) {
  const { type = 'manual', cron = '', timezone } = trigger
  const input = (key: string) => (id: string) => (
    <input
      id={id}
      className="input"
      spellCheck={false}
      value={trigger[key] ?? ''}
      onChange={({ target }) => onChange({ ...trigger, [key]: target.value })}
    />
  )
  const variable = /^\$\{ENV:(.+)\}$/.exec(trigger.token ?? '')?.[1]
  const help = {
    manual: 'It runs when you start it.',
    webhook: variable && `Callers send the value of \`${variable}\` as a bearer token. Set it under Environments.`,
  }[type]
  return (
    <div className="fields">
      <Field label="Trigger" help={help}>
        {() => (
          <Segmented label="Trigger" choices={TYPES} value={type} onChange={(to) => onChange(STARTS[to] as Trigger)} />
        )}
      </Field>
      {type === 'schedule' && (
        <>
          <Field label="Cron" isRequired span={3}>
            {input('cron')}
          </Field>
          <Field label="Time zone" span={3}>
            {input('timezone')}
          </Field>
          <NextTimes cron={cron} timezone={timezone || undefined} />
        </>
      )}
    </div>
  )
}

function NextTimes(query: { cron: string; timezone: string | undefined }) {
  const { data, error } = useApi('nextTimes', { query }, { placeholderData: keepPreviousData })
  const format = new Intl.DateTimeFormat('en-GB', { dateStyle: 'full', timeStyle: 'short', timeZone: data?.timezone })
  return (
    <Field label="Next times" error={error?.message}>
      {() => (
        <ol className="field-help" aria-label="Next times">
          {data?.times.map((time) => (
            <li key={time}>{format.format(new Date(time))}</li>
          ))}
        </ol>
      )}
    </Field>
  )
}
