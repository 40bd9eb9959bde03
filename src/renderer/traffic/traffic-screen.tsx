import type { ReactNode } from 'react'
import { Panel } from 'react-resizable-panels'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { OverrideBanner } from '../overrides/override-banner.tsx'
import { PressingProblems } from '../problems/banners.tsx'
import { loadSessions, useSessions } from '../state/sessions.ts'
import { ActivityStrip } from './activity/activity-strip.tsx'
import { CallPane } from './detail/call-pane.tsx'
import { CallsAndLog } from './calls-and-log.tsx'
import { FirstRun } from './first-run.tsx'
import { SessionPane } from './overview/session-pane.tsx'
import { DeleteDialog } from './sessions/delete-dialog.tsx'
import { Sidebar } from './sessions/sidebar.tsx'
import { Toolbar } from './toolbar.tsx'
import './traffic.css'
import { useView } from './view.ts'

function TableAbove({ pane }: { pane: ReactNode }) {
  return (
    <Split id="calls" orientation="vertical" panelIds={pane ? ['table', 'pane'] : ['table']}>
      <Panel id="table" minSize={100}>
        <CallsAndLog />
      </Panel>
      {pane && (
        <>
          <SplitHandle label="Resize the details" />
          <Panel id="pane" defaultSize="48%" minSize={120}>
            <ErrorBoundary>{pane}</ErrorBoundary>
          </Panel>
        </>
      )}
    </Split>
  )
}

function Calls() {
  const call = useView(({ selected }) => selected?.id)
  const session = useView(({ query }) => query.session)
  const isWithoutCalls = useSessions(({ sessions }) => {
    const row = sessions?.get(session ?? '')
    return row?.calls === 0 && row.outgoing === 0 && row.ending !== null
  })
  const pane =
    call !== undefined ? (
      <CallPane id={call} />
    ) : (
      session !== undefined && <SessionPane key={session} id={session} isAlone={isWithoutCalls} />
    )
  return (
    <div className="stack">
      <Toolbar />
      <OverrideBanner />
      {!isWithoutCalls && <ActivityStrip />}
      <div className="fill">{isWithoutCalls ? pane : <TableAbove pane={pane} />}</div>
      <PressingProblems />
    </div>
  )
}

export function TrafficScreen() {
  const count = useSessions(({ sessions }) => sessions?.size)
  const error = useSessions((state) => state.error)
  if (count === undefined || error !== undefined)
    return <Awaited what="the sessions" error={error} reload={loadSessions} />
  if (count === 0) return <FirstRun />
  return (
    <>
      <Split id="traffic" orientation="horizontal" panelIds={['sidebar', 'traffic']}>
        <Panel
          id="sidebar"
          defaultSize={innerWidth < 1100 ? 200 : 240}
          minSize={160}
          maxSize="40%"
          groupResizeBehavior="preserve-pixel-size"
        >
          <Sidebar />
        </Panel>
        <SplitHandle label="Resize the sessions" />
        <Panel id="traffic">
          <Calls />
        </Panel>
      </Split>
      <DeleteDialog />
    </>
  )
}
