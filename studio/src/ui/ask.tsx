import { type ReactNode, useId, useState } from 'react'
import { create } from 'zustand'
import { explained } from '../code/marks.ts'
import { Button } from './button.tsx'
import { Dialog } from './dialog.tsx'
import { Notice } from './feedback.tsx'

const useQuestion = create<{ dialog?: ReactNode }>(() => ({}))

export function QuestionHost() {
  return useQuestion().dialog
}

/** Shows a dialog until it gives its answer. */
export function ask<Answer>(draw: (answer: (value?: Answer) => void) => ReactNode): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    const dialog = draw((value) => {
      useQuestion.setState({ dialog: undefined })
      resolve(value)
    })
    useQuestion.setState({ dialog })
  })
}

interface ActionDialogProps {
  title: string
  description?: ReactNode
  /** The label of the button that acts. */
  action: string
  isDanger?: boolean
  isDisabled?: boolean
  /** If it fails, the dialog stays open and says why. */
  run?: () => unknown
  onDone: (isDone?: true) => void
  children?: ReactNode
}

export function ActionDialog({ action, isDanger, isDisabled, run, onDone, children, ...rest }: ActionDialogProps) {
  const [state, setState] = useState<{ isBusy?: boolean; error?: Error }>({})
  const submit = async (): Promise<void> => {
    if (state.isBusy || isDisabled) return
    setState({ isBusy: true })
    try {
      await run?.()
      onDone(true)
    } catch (error) {
      setState({ error: error as Error })
    }
  }
  const footer = (
    <>
      <Button onClick={() => onDone()}>Cancel</Button>
      <Button type="submit" variant={isDanger ? 'danger' : 'primary'} isBusy={state.isBusy} disabled={isDisabled}>
        {action}
      </Button>
    </>
  )
  return (
    <Dialog {...rest} footer={footer} onSubmit={submit} onClose={() => onDone()}>
      {(children || state.error) && (
        <>
          {children}
          {state.error && <Notice tone="danger">{explained(state.error)}</Notice>}
        </>
      )}
    </Dialog>
  )
}

export async function confirm(question: Omit<ActionDialogProps, 'onDone'>): Promise<boolean> {
  return (await ask<true>((answer) => <ActionDialog {...question} onDone={answer} />)) === true
}

interface NameQuestion extends Pick<ActionDialogProps, 'title' | 'description' | 'action' | 'children'> {
  label: string
  initial?: string
  run: (name: string) => unknown
}

export function NameDialog(props: NameQuestion & Pick<ActionDialogProps, 'onDone'>) {
  const { label, initial = '', run, children, ...rest } = props
  const [name, setName] = useState(initial)
  const id = useId()
  return (
    <ActionDialog {...rest} isDisabled={name.trim() === ''} run={() => run(name.trim())}>
      <div className="field">
        <label htmlFor={id}>{label}</label>
        <input
          id={id}
          className="input"
          value={name}
          autoComplete="off"
          spellCheck={false}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setName(event.target.value)}
        />
      </div>
      {children}
    </ActionDialog>
  )
}

export async function askName(question: NameQuestion): Promise<void> {
  await ask<true>((answer) => <NameDialog {...question} onDone={answer} />)
}

/** A message that must be read, such as a refusal. */
export async function tell(title: string, description: ReactNode): Promise<void> {
  await ask((answer) => (
    <Dialog
      title={title}
      description={description}
      onSubmit={answer}
      onClose={() => answer()}
      footer={
        <Button type="submit" variant="primary">
          OK
        </Button>
      }
    />
  ))
}
