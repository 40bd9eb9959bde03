import { ArrowRightLeft, Radio } from 'lucide-react'
import { useEffect, useLayoutEffect, useMemo, type CSSProperties, type KeyboardEvent } from 'react'
import { formatTime } from '../../../shared/format.ts'
import { stepFor } from '../../components/list-keys.ts'
import { Awaited, Placeholder } from '../../components/placeholder.tsx'
import { sessionTitle, useSession, useSessions } from '../../state/sessions.ts'
import { focusOn, TABLE_ID } from '../actions.ts'
import { useReportOnScreen } from '../layout.ts'
import { HEADER_HEIGHT, useScaledScroll } from '../table/use-scaled-scroll.ts'
import { selectSession, useView } from '../view.ts'
import { activationsOf } from './activations.ts'
import './sequence.css'
import { callIdOf, moveCursor, refreshSteps, resizeSteps, scrollSteps } from './step-list.ts'
import { showSteps, useStepList } from './step-list.ts'
import { placeOf, StepRow } from './step-row.tsx'

const ROW_HEIGHT = 26
const STEPS = { store: useStepList, rowHeight: ROW_HEIGHT, resize: resizeSteps, scroll: scrollSteps }
const OFFERED_SESSIONS = 4

function Header({ id }: { id: string }) {
  const session = useSession(id)
  return (
    <div className="step step-header" role="row" aria-rowindex={1}>
      <div role="columnheader">Time</div>
      <div role="columnheader">Gap</div>
      <div role="columnheader" className="lifelines">
        <span className="clipped">{session?.client ?? 'Client'}</span>
        <span className="faint">Sluice</span>
        <span className="clipped">{session && sessionTitle(session)}</span>
      </div>
    </div>
  )
}

function Diagram({ session }: { session: string }) {
  useLayoutEffect(() => showSteps(session), [session])
  const { page, error, top, height, cursor } = useStepList()
  const selected = useView((view) => view.selected?.id)
  const { scroller, onScroll, size, range } = useScaledScroll(STEPS)

  const offset = page?.offset ?? 0
  const first = Math.max(offset, Math.floor(top))
  const end = Math.max(first, Math.ceil(top + height))
  const steps = useMemo(
    () => page?.steps.slice(first - offset, end - offset) ?? [],
    [page, first, end, offset],
  )
  const calls = useMemo(() => new Map(page?.calls.map((call) => [call.id, call])), [page])
  const activations = useMemo(() => (page ? activationsOf(page) : []), [page])
  const bars = activations.filter((bar) => bar.last >= first - offset && bar.first < end - offset)
  useReportOnScreen(useMemo(() => steps.map(({ at }) => at), [steps]))

  useEffect(() => {
    if (document.activeElement === document.body) focusOn(TABLE_ID)
  }, [])

  const onKeyDown = (event: KeyboardEvent) => {
    const rows = stepFor(event.key, Math.max(1, Math.floor(height) - 1))
    if (rows === undefined) return
    event.preventDefault()
    moveCursor(rows)
  }

  const layout = {
    '--row-height': `${ROW_HEIGHT}px`,
    '--header-height': `${HEADER_HEIGHT}px`,
  } as CSSProperties
  return (
    <div className="call-table sequence" style={layout}>
      <div
        ref={scroller}
        id={TABLE_ID}
        className="call-scroller"
        role="grid"
        aria-label="Sequence"
        aria-rowcount={(page?.total ?? 0) + 1}
        aria-activedescendant={
          cursor !== null && cursor >= first && cursor < first + steps.length ? `step-${cursor}` : undefined
        }
        tabIndex={0}
        onScroll={onScroll}
        onKeyDown={onKeyDown}
      >
        <div style={{ height: `calc(100% + ${range}px)` }}>
          <div className="call-viewport" style={{ height: size.height }}>
            <Header id={session} />
            <div
              className="steps"
              role="rowgroup"
              style={{ translate: `0 ${Math.round((first - top) * ROW_HEIGHT)}px` }}
            >
              <div className="activations" aria-hidden>
                {bars.map(({ call, on, lane, first: from, last }, index) => (
                  <i
                    key={index}
                    data-on={on}
                    data-related={call.id === selected || undefined}
                    style={{
                      left: placeOf(on, lane),
                      top: (from + offset - first + 1) * ROW_HEIGHT,
                      height: (last - from) * ROW_HEIGHT,
                    }}
                  />
                ))}
              </div>
              {steps.map((step, index) => {
                const call = callIdOf(step)
                const inPage = first - offset + index
                return (
                  <StepRow
                    key={step.id}
                    step={step}
                    position={first + index}
                    calls={calls}
                    bars={bars.filter(
                      (bar) => bar.call.id === call && bar.first <= inPage && inPage <= bar.last,
                    )}
                    isChosen={first + index === cursor}
                    isRelated={call !== undefined && call === selected}
                  />
                )
              })}
            </div>
          </div>
        </div>
      </div>
      {(error !== undefined || !page?.total) && (
        <div className="call-table-message">
          {page && error === undefined ? (
            <Placeholder icon={Radio} title="No messages yet">
              <p>Each one appears here as an arrow between the client and the server.</p>
            </Placeholder>
          ) : (
            <Awaited what="the sequence" error={error} reload={refreshSteps} />
          )}
        </div>
      )}
    </div>
  )
}

function ChooseSession() {
  const sessions = useSessions((state) => state.sessions)
  const newest = [...(sessions?.values() ?? [])].toSorted((a, b) => b.startedAt - a.startedAt)
  return (
    <Placeholder icon={ArrowRightLeft} title="A sequence shows one session">
      <p>Choose one on the left, or one of the newest.</p>
      <div className="button-row sequence-choices">
        {newest.slice(0, OFFERED_SESSIONS).map((session) => (
          <button key={session.id} type="button" className="button" onClick={() => selectSession(session.id)}>
            <span className="clipped">{sessionTitle(session)}</span>
            <span className="faint">{formatTime(session.startedAt).slice(0, 5)}</span>
          </button>
        ))}
      </div>
    </Placeholder>
  )
}

export function SequenceView() {
  const session = useView(({ query }) => query.session)
  return session === undefined ? <ChooseSession /> : <Diagram key={session} session={session} />
}
