// What stands in for content that is loading, missing or out of reach.
import { CircleAlert, LoaderCircle, type LucideIcon } from 'lucide-react'
import type { ReactNode } from 'react'
import './messages.css'

export function Placeholder({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon
  title: string
  children?: ReactNode
}) {
  return (
    <div className="placeholder">
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  )
}

export function Failure({ title, error, onRetry }: { title: string; error: string; onRetry: () => void }) {
  return (
    <Placeholder icon={CircleAlert} title={title}>
      <p role="alert">{error}</p>
      <button type="button" className="button" onClick={onRetry}>
        Try again
      </button>
    </Placeholder>
  )
}

export function Loading() {
  return (
    <div className="placeholder loading" role="status" aria-label="Loading">
      <LoaderCircle className="spinning" />
    </div>
  )
}

/** For something that has not arrived: why not, or that it is on its way. */
export function Awaited({
  what,
  error,
  reload,
}: {
  what: string
  error: string | undefined
  reload: () => void
}) {
  return error === undefined ? (
    <Loading />
  ) : (
    <Failure title={`Could not load ${what}`} error={error} onRetry={reload} />
  )
}
