import { ArrowRightLeft, ScrollText } from 'lucide-react'
import { useEffect, useMemo, type ReactNode } from 'react'
import type { Activity } from '../../../shared/api.ts'
import { clamp } from '../../../shared/clamp.ts'
import { rpc, touchesSession } from '../../api/connection.ts'
import { paced } from '../../api/paced.ts'
import { useRemote } from '../../api/use-remote.ts'
import { IconButton } from '../../components/icon-button.tsx'
import type { Action } from '../../state/actions.ts'
import { useLayout } from '../layout.ts'
import { useCallList } from '../table/call-list.ts'
import { firstPageShown } from '../table/first-page.ts'
import { goBackInZoom, showAllTime, toggleLog, toggleSequence } from '../time-actions.ts'
import { useWidth } from '../use-width.ts'
import { useView } from '../view.ts'
import './activity.css'
import { Plot, rangeLabel } from './plot.tsx'

const BAR_PIXELS = 7
const REST_MS = 400

function useActivity(width: number) {
  const session = useView(({ query }) => query.session)
  const filter = useView(({ query }) => query.filter)
  const range = useView(({ query }) => query.range)
  // In twenties, so that resizing the window asks only now and then.
  const buckets = clamp(Math.round(width / BAR_PIXELS / 20) * 20, 0, 400)
  const load = useMemo(
    () =>
      paced<Activity | null | undefined>(async () => {
        if (buckets === 0) return undefined
        // The request has the worker load its whole listing.
        await firstPageShown
        return rpc.call('calls.activity', { query: { session, filter, range }, buckets, scan: 'none' })
      }, REST_MS),
    [session, filter, range, buckets],
  )
  const remote = useRemote(
    load,
    (batch) => session === undefined || touchesSession(batch, session) || batch.removedSessions.length > 0,
  )
  // The table does a filter's scan, which the reader can stop. The strip charts what that has found.
  const found = useCallList(({ page, query }) =>
    filter && query?.filter === filter ? page?.total : undefined,
  )
  const { reload } = remote
  useEffect(() => {
    if (found !== undefined) reload()
  }, [found, reload])
  return remote
}

function Toggle({ action, isOn, children }: { action: Action; isOn: boolean; children: ReactNode }) {
  return (
    <button
      type="button"
      className="button quiet"
      aria-pressed={isOn}
      title={`${action.label} (${action.key})`}
      onClick={action.run}
    >
      {children}
    </button>
  )
}

export function ActivityStrip() {
  const [measure, width] = useWidth()
  const { data, error, reload } = useActivity(width)
  const range = useView(({ query }) => query.range)
  const { sequence, log } = useLayout()
  return (
    <section className="activity" aria-label="Activity">
      <div ref={measure} className="activity-frame">
        {data ? (
          <Plot activity={data} width={width} />
        ) : error === undefined ? (
          <p className="activity-empty">{data === null && 'No calls to chart'}</p>
        ) : (
          <p className="activity-empty">
            <span className="clipped">Could not load the activity: {error}</span>
            <button type="button" className="link" onClick={reload}>
              Load it again
            </button>
          </p>
        )}
      </div>
      {range && (
        <div className="activity-range">
          <span className="small soft">{rangeLabel(range)}</span>
          <span className="line">
            <button
              type="button"
              className="button quiet"
              title="Zoom back out (Z)"
              onClick={goBackInZoom.run}
            >
              <goBackInZoom.icon />
              Zoom out
            </button>
            <IconButton action={showAllTime} />
          </span>
        </div>
      )}
      <div className="activity-views">
        <Toggle action={toggleSequence(sequence)} isOn={sequence}>
          <ArrowRightLeft />
          Sequence
        </Toggle>
        <Toggle action={toggleLog(log)} isOn={log}>
          <ScrollText />
          Log
        </Toggle>
      </div>
    </section>
  )
}
