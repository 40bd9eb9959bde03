import { CircleX, ScissorsLineDashed, TriangleAlert } from 'lucide-react'
import { memo, useRef } from 'react'
import { formatTime, plural } from '../../../shared/format.ts'
import type { SessionRow } from '../../../shared/model.ts'
import { sessionTitle, updateSession } from '../../state/sessions.ts'
import { attempt } from '../../state/toast.ts'
import { useView } from '../view.ts'
import { SessionDot, SessionState } from './session-state.tsx'

const MARKS = [
  { field: 'errors', noun: 'failed call', icon: CircleX, tone: 'error' },
  { field: 'noise', noun: 'stray line', icon: TriangleAlert, tone: 'warning' },
  { field: 'gaps', noun: 'recording gap', icon: ScissorsLineDashed, tone: 'warning' },
] as const

const compact = new Intl.NumberFormat('en-US', { notation: 'compact' })

function RenameField({ session }: { session: SessionRow }) {
  const abandoned = useRef(false)

  const finish = (typed: string) => {
    useView.setState({ renaming: null })
    if (abandoned.current || typed === sessionTitle(session)) return
    attempt(updateSession({ id: session.id, label: typed === '' || typed === session.name ? null : typed }))
  }

  return (
    <input
      className="session-rename"
      aria-label="Session name"
      autoFocus
      maxLength={200}
      defaultValue={sessionTitle(session)}
      placeholder={session.name}
      onFocus={(event) => event.target.select()}
      onClick={(event) => event.stopPropagation()}
      onBlur={(event) => finish(event.target.value.trim())}
      onKeyDown={(event) => {
        if (event.nativeEvent.isComposing || (event.key !== 'Enter' && event.key !== 'Escape')) return
        abandoned.current = event.key === 'Escape'
        event.currentTarget.closest<HTMLElement>('[role=listbox]')?.focus()
      }}
    />
  )
}

export const SessionItem = memo(function SessionItem({
  session,
  renaming,
}: {
  session: SessionRow
  renaming: boolean
}) {
  if (renaming) return <RenameField session={session} />
  return (
    <>
      <SessionDot session={session} />
      <span
        className="session-name grow"
        title={`${sessionTitle(session)}\n${plural(session.calls, 'call')}`}
        onDoubleClick={() => useView.setState({ renaming: session.id })}
      >
        <span className="clipped">{sessionTitle(session)}</span>{' '}
        <span className="session-time">{formatTime(session.startedAt).slice(0, 5)}</span>
      </span>
      {MARKS.filter(({ field }) => session[field] > 0).map(({ field, noun, icon: Icon, tone }) => {
        const label = plural(session[field], noun)
        return (
          <span
            key={field}
            className="session-mark"
            data-tone={tone}
            role="img"
            aria-label={label}
            title={label}
          >
            <Icon />
            {compact.format(session[field])}
          </span>
        )
      })}
      <SessionState session={session} />
    </>
  )
})
