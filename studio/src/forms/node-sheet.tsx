import type { LucideIcon } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { Button } from '../ui/button.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { Notice, Tile, type Tone } from '../ui/feedback.tsx'
import { TextField } from './text-field.tsx'

interface NodeSheetProps {
  look: { label: string; description: string; icon: LucideIcon; tone: Tone }
  kind: string
  name: string
  nameLabel?: string
  nameProblem: (name: string) => string | undefined
  /** Whether a field besides the name has been edited. */
  isChanged: boolean
  /** Whether the node's settings have changed under the form. */
  isStale?: boolean
  warning?: string | undefined
  /** If it fails, the form stays open and says why. */
  onSave: (name: string) => unknown
  onClose: () => void
  children: ReactNode
}

/** The frame of a node's form, in either scene: its heading, its name and its buttons. */
export function NodeSheet(props: NodeSheetProps) {
  const { look, kind, nameLabel = 'Step name', nameProblem, isChanged, onSave, onClose, children } = props
  const [name, setName] = useState(props.name)
  const [failure, setFailure] = useState<Error>()
  const [isSaving, setSaving] = useState(false)
  const nameError = nameProblem(name.trim())
  const warning = props.isStale
    ? 'This node has just changed on disk. Save puts these settings in its place; Cancel keeps the change.'
    : props.warning
  const save = async (): Promise<void> => {
    if (nameError || isSaving) return
    setSaving(true)
    try {
      await onSave(name.trim())
      onClose()
    } catch (error) {
      setFailure(error as Error)
      setSaving(false)
    }
  }
  return (
    <Dialog
      shape="sheet"
      mark={<Tile icon={look.icon} tone={look.tone} />}
      title={
        <>
          {look.label} <span className="eyebrow">{kind}</span>
        </>
      }
      description={look.description}
      holdsInput={isChanged || name !== props.name}
      onSubmit={save}
      onClose={onClose}
      notice={
        failure ? (
          <Notice tone="danger">{failure.message}</Notice>
        ) : (
          warning && <Notice tone="warning">{warning}</Notice>
        )
      }
      footer={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={nameError !== undefined}>
            Save
          </Button>
        </>
      }
    >
      <TextField label={nameLabel} error={nameError} value={name} onChange={setName} />
      {children}
    </Dialog>
  )
}
