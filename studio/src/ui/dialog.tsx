import { X } from 'lucide-react'
import { Dialog as Radix } from 'radix-ui'
import { type FormEvent, type KeyboardEvent, type ReactNode, useState } from 'react'
import { Button } from './button.tsx'
import { shortcutOf } from './shortcuts.ts'

interface DialogProps {
  title: ReactNode
  description?: ReactNode
  /** Drawn before the title. */
  mark?: ReactNode
  /** A `sheet` stands at the side, and leaves the canvas and the preview in sight. */
  shape?: 'small' | 'wide' | 'sheet'
  /** Whether a stray click outside would lose something, and so must not close it. */
  holdsInput?: boolean
  /** Stays in sight above the footer, however far the content scrolls. */
  notice?: ReactNode
  footer?: ReactNode
  onSubmit?: () => unknown
  onClose: () => void
  children?: ReactNode
}

/** Open for as long as it is rendered. Its content is a form: Enter submits it, as does Mod+Enter in an editor. */
export function Dialog(props: DialogProps) {
  const { title, description, mark, shape = 'small', holdsInput, notice, footer, onSubmit, onClose, children } = props
  const [opener] = useState(document.activeElement)
  const submit = (event: FormEvent | KeyboardEvent): void => {
    event.preventDefault()
    // React would carry the event on to the dialog that opened this one.
    event.stopPropagation()
    onSubmit?.()
  }
  return (
    <Radix.Root open onOpenChange={onClose}>
      <Radix.Portal>
        <Radix.Overlay className={`scrim ${shape}`} />
        <Radix.Content
          className={`dialog ${shape}`}
          {...(description ? {} : { 'aria-describedby': undefined })}
          onInteractOutside={(event) => holdsInput && event.preventDefault()}
          onEscapeKeyDown={(event) => hasOpenList(event.target) && event.preventDefault()}
          onOpenAutoFocus={focusFirstQuestion}
          onCloseAutoFocus={(event) => {
            event.preventDefault()
            if (opener instanceof HTMLElement) opener.focus({ preventScroll: true })
          }}
        >
          <form noValidate onSubmit={submit} onKeyDownCapture={(key) => shortcutOf(key) === 'Mod+Enter' && submit(key)}>
            <div className="dialog-head">
              {mark}
              <div className="spacer">
                <Radix.Title>{title}</Radix.Title>
                {description && <Radix.Description>{description}</Radix.Description>}
              </div>
              <Button variant="quiet" className="icon-only" icon={X} aria-label="Close" onClick={onClose} />
            </div>
            {children && <div className="dialog-body stack">{children}</div>}
            {notice}
            {footer && <div className="dialog-foot row">{footer}</div>}
          </form>
        </Radix.Content>
      </Radix.Portal>
    </Radix.Root>
  )
}

/** Escape closes a list of suggestions before it closes the dialog. */
function hasOpenList(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches('[role=combobox][aria-expanded=true], .cm-content[aria-controls]')
}

const CONTROL = ':is(input, select, .cm-content)'

function focusFirstQuestion(event: Event): void {
  const dialog = event.target as HTMLElement
  const first = [`[data-required] ${CONTROL}`, CONTROL, '[type=submit]:not(.danger)']
    .map((selector) => dialog.querySelector<HTMLElement>(selector))
    .find(Boolean)
  if (!first) return
  event.preventDefault()
  first.focus()
}
