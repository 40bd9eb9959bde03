import { Component, type ReactNode } from 'react'
import { messageOf } from '../../shared/errors.ts'
import { Failure } from './placeholder.tsx'

export class ErrorBoundary extends Component<{ children: ReactNode }, { error: string | null }> {
  override state: { error: string | null } = { error: null }

  static getDerivedStateFromError(error: unknown) {
    return { error: messageOf(error) }
  }

  override render() {
    const { error } = this.state
    if (error === null) return this.props.children
    return (
      <Failure title="This could not be shown" error={error} onRetry={() => this.setState({ error: null })} />
    )
  }
}
