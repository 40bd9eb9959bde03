import { Activity, SquareCode } from 'lucide-react'
import { useCallback } from 'react'
import { formatDuration } from '../../shared/format.ts'
import { rpc, touchesSession } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { LongText } from '../components/gradual.tsx'
import { Placeholder } from '../components/placeholder.tsx'
import { attempt } from '../state/toast.ts'
import { showCall, showSession } from '../traffic/jumps.ts'
import { InnerCalls } from '../traffic/preview/inner-calls.tsx'
import { Payload } from '../traffic/preview/payload.tsx'
import { latestRunIn, type Ending, type Run } from './script.ts'

/** A table's text says the same as its structured content. */
const REPEATED = ['structuredContent']

/** The run as it was recorded: its own call, and those nested under it. */
function useRecorded({ session, previous }: Run) {
  const load = useCallback(async () => {
    const call = session ? await latestRunIn(session) : undefined
    if (!call || call.id === previous) return null
    return { call, ...(await rpc.call('calls.relatives', { id: call.id })) }
  }, [session, previous])
  return useRemote(
    load,
    (batch, known) =>
      touchesSession(batch, session ?? '') ||
      batch.calls.some(({ parent }) => parent !== null && (!known || parent.id === known.call.id)),
  ).data
}

function Outcome({ ending, isHeld }: { ending: Ending | undefined; isHeld: boolean }) {
  if (!ending) return <p className="soft">{isHeld ? 'A call waits for your decision.' : 'Running…'}</p>
  if (ending.kind === 'stopped') return <p className="soft">Stopped. What its calls had done stays done.</p>
  if (ending.kind === 'result') {
    const { result } = ending
    const content = result.get('content')
    const isRepeated =
      content?.size === 1 &&
      content.at(0).get('text')?.embedded?.text === result.get('structuredContent')?.text
    return (
      <Payload
        value={result}
        kind="Result"
        omit={isRepeated ? REPEATED : undefined}
        whenEmpty="An empty result."
      />
    )
  }
  return (
    <Banner tone="error">
      <p className="as-written">
        <LongText text={ending.message} />
      </p>
    </Banner>
  )
}

function Shown({ run, isStale }: { run: Run; isStale: boolean }) {
  const { call, children = [] } = useRecorded(run) ?? {}
  return (
    <section className="stack" aria-label="Result">
      <div className="bar gateway-bar">
        <h2>Result</h2>
        <span className="clipped grow small faint">
          {[
            call && call.durationMs !== null && formatDuration(call.durationMs),
            isStale && 'The script has changed since',
          ]
            .filter(Boolean)
            .join(' · ')}
        </span>
        {call && (
          <ActionButton
            look="quiet"
            action={{ label: 'Show in Traffic', icon: Activity, run: () => attempt(showCall(call.id)) }}
          />
        )}
      </div>
      <div className="scroller padded script-run" tabIndex={0}>
        <div className="blocks">
          <Outcome ending={run.ending} isHeld={children.some(({ status }) => status === 'held')} />
        </div>
        {call && <InnerCalls call={call} onFollow={() => showSession(call.session)} />}
      </div>
    </section>
  )
}

export function RunPane({ run, text }: { run: Run | null; text: string }) {
  if (run) return <Shown key={run.id} run={run} isStale={run.script !== text} />
  return (
    <Placeholder icon={SquareCode} title="No script has run yet">
      <p>Run one to see what an agent would get back, and each call that it made.</p>
    </Placeholder>
  )
}
