import { Component, type ReactNode } from 'react'
import { Button } from '../ui/button.tsx'
import { Failure } from '../ui/feedback.tsx'

/** Keeps a fault in one page from blanking all of Studio. Drafts live outside React, so they survive it. */
export class CrashGuard extends Component<{ children: ReactNode }, { error: Error | undefined }> {
  override state: { error: Error | undefined } = { error: undefined }

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error }
  }

  override render(): ReactNode {
    const { error } = this.state
    if (!error) return this.props.children
    const retry = <Button onClick={() => this.setState({ error: undefined })}>Try again</Button>
    return <Failure title="Studio could not draw this page" error={error} action={retry} />
  }
}
