import { Ban, CircleX, FileInput, Repeat2, ScissorsLineDashed } from 'lucide-react'
import { memo, useRef } from 'react'
import { formatTime, plural } from '../../../shared/format.ts'
import type { SessionRow } from '../../../shared/model.ts'
import { SEVERITY_LOOKS } from '../../problems/severity.tsx'
import { sessionTitle, updateSession } from '../../state/sessions.ts'
import { attempt } from '../../state/toast.ts'
import { useView } from '../view.ts'
import { SessionDot, SessionState } from './session-state.tsx'

/** Problems are one mark, with the look of the gravest. */
function marksOf({ findings, errors, denied, gaps }: SessionRow) {
  const problems = SEVERITY_LOOKS[findings.error > 0 ? 'error' : 'warning']
  return [
    { count: findings.error + findings.warning, noun: 'problem', icon: problems.icon, tone: problems.tone },
    { count: errors, noun: 'failed call', icon: CircleX, tone: 'error' },
    { count: denied, noun: 'denied call', icon: Ban, tone: 'error' },
    { count: gaps, noun: 'recording gap', icon: ScissorsLineDashed, tone: 'warning' },
  ].filter(({ count }) => count > 0)
}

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
      {session.imported ? (
        <FileInput className="session-origin" role="img" aria-label="Imported" />
      ) : session.replayOf ? (
        <Repeat2 className="session-origin" role="img" aria-label="Replay" />
      ) : (
        <SessionDot session={session} />
      )}
      <span
        className="session-name"
        title={`${sessionTitle(session)}\n${plural(session.calls, 'call')}`}
        onDoubleClick={() => useView.setState({ renaming: session.id })}
      >
        <span className="clipped">{sessionTitle(session)}</span>{' '}
        <span className="session-time">{formatTime(session.startedAt).slice(0, 5)}</span>
      </span>
      <span className="session-marks">
        {marksOf(session).map(({ count, noun, icon: Icon, tone }) => {
          const label = plural(count, noun)
          return (
            <span
              key={noun}
              className="session-mark"
              data-tone={tone}
              role="img"
              aria-label={label}
              title={label}
            >
              <Icon />
              {compact.format(count)}
            </span>
          )
        })}
      </span>
      <SessionState session={session} />
    </>
  )
})
