import { ScrollText, X } from 'lucide-react'
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from 'react'
import type { LogPage, Moment } from '../../../shared/timeline.ts'
import { rpc, touchesSession } from '../../api/connection.ts'
import { paced } from '../../api/paced.ts'
import { useRemote } from '../../api/use-remote.ts'
import { IconButton } from '../../components/icon-button.tsx'
import { Awaited, Placeholder } from '../../components/placeholder.tsx'
import { countSecrets, RevealButton, RevealContext } from '../../components/secrets.tsx'
import { sessionTitle, useHasSeveralServers, useSessions } from '../../state/sessions.ts'
import { useOnScreen } from '../layout.ts'
import { isOpen } from '../status.tsx'
import { toggleLog } from '../time-actions.ts'
import { useView } from '../view.ts'
import { LogLine } from './log-line.tsx'
import './log.css'

const REACH = 80
const REST_MS = 250
const SCROLL_PAUSE_MS = 120

/** When the selected call began, or else the first row on screen. Undefined while following. */
function useLeadingTime(): number | undefined {
  const selectedAt = useView(({ selected }) => selected?.startedAt)
  const following = useView((view) => view.following)
  const firstAt = useOnScreen(({ times }) =>
    following || times.length === 0 ? undefined : Math.min(...times),
  )
  const [settled, setSettled] = useState(firstAt)
  useEffect(() => {
    const timer = setTimeout(() => setSettled(firstAt), SCROLL_PAUSE_MS)
    return () => clearTimeout(timer)
  }, [firstAt])
  return following ? undefined : (selectedAt ?? settled)
}

function Lines({ page, moment, onTurn }: { page: LogPage; moment?: Moment; onTurn: (to: Moment) => void }) {
  const selected = useView((view) => view.selected)
  const showsServer = useHasSeveralServers(useView(({ query }) => query.session))
  const sessions = useSessions((state) => state.sessions)
  const scroller = useRef<HTMLDivElement>(null)
  const placedFor = useRef<Moment | null | undefined>(null)
  const { lines } = page

  useLayoutEffect(() => {
    const element = scroller.current
    if (!element || (moment && placedFor.current === moment)) return
    placedFor.current = moment
    const index = moment
      ? lines.findIndex(({ at, id }) => (moment.id ? id === moment.id : at >= moment.at))
      : -1
    const line = element.querySelectorAll<HTMLElement>('.log-line')[index]
    element.scrollTop = line ? line.offsetTop - element.clientHeight / 4 : element.scrollHeight
  }, [lines, moment])

  const end =
    selected && (isOpen(selected) ? Infinity : selected.startedAt + (selected.durationMs ?? Infinity))
  const turn = (label: string, line: Moment | undefined) =>
    line && (
      <button type="button" className="link show-more" onClick={() => onTurn({ at: line.at, id: line.id })}>
        {label}
      </button>
    )
  return (
    <div
      ref={scroller}
      className="scroller log"
      role="log"
      aria-label="Log lines"
      aria-live="off"
      tabIndex={0}
      // Scrolling back is reading, so new lines must stop pushing these away.
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        const last = lines.at(-1)
        if (moment || !last || scrollHeight - scrollTop - clientHeight < 30) return
        onTurn((placedFor.current = { at: last.at, id: last.id }))
      }}
    >
      {page.hasEarlier && turn('Earlier lines', lines[0])}
      {lines.map((line) => {
        const session = showsServer ? sessions?.get(line.session) : undefined
        return (
          <LogLine
            key={line.id}
            frame={line}
            server={session && sessionTitle(session)}
            marked={
              selected !== null &&
              [line.session, sessions?.get(line.session)?.behind].includes(selected.session) &&
              line.at >= selected.startedAt &&
              line.at <= (end ?? 0)
            }
          />
        )
      })}
      {page.hasLater && turn('Later lines', lines.at(-1))}
    </div>
  )
}

/** The log beside the calls. It keeps to their time until the reader turns its pages. */
export function LogPane() {
  const session = useView(({ query }) => query.session)
  const leadingAt = useLeadingTime()
  const place = `${session} ${leadingAt}`
  const [reveal, setReveal] = useState(false)
  const [turned, setTurned] = useState<{ place: string; moment: Moment } | null>(null)
  if (turned && turned.place !== place) setTurned(null)
  const moment = useMemo(
    () => turned?.moment ?? (leadingAt === undefined ? undefined : { at: leadingAt }),
    [turned, leadingAt],
  )
  const load = useMemo(
    () =>
      paced(
        async () => ({
          moment,
          page: await rpc.call('frames.logAround', { session, moment, reveal, reach: REACH }),
        }),
        REST_MS,
      ),
    [session, moment, reveal],
  )
  const { data, error, reload } = useRemote(
    load,
    (batch, known) =>
      batch.removedSessions.length > 0 ||
      (!known?.page.hasLater && (session === undefined || touchesSession(batch, session))),
  )
  const secrets = countSecrets(data?.page.lines ?? [])
  return (
    <section className="stack log-pane" aria-label="Log beside the calls">
      <div className="bar">
        <h2 className="caption">Log</h2>
        <span className="grow" />
        {turned && (
          <button type="button" className="button quiet" onClick={() => setTurned(null)}>
            Keep in step
          </button>
        )}
        <RevealButton count={secrets} revealed={reveal} onToggle={() => setReveal(!reveal)} />
        <IconButton action={{ ...toggleLog(true), icon: X }} />
      </div>
      {data?.page.lines.length ? (
        <RevealContext value={secrets > 0 && !reveal ? () => setReveal(true) : null}>
          <Lines {...data} onTurn={(to) => setTurned({ place, moment: to })} />
        </RevealContext>
      ) : data ? (
        <Placeholder icon={ScrollText} title="Nothing logged yet">
          <p>Stderr, stray output and notifications appear here, in step with the calls.</p>
        </Placeholder>
      ) : (
        <Awaited what="the log" error={error} reload={reload} />
      )}
    </section>
  )
}
