import { lazy, Suspense } from 'react'
import { Panel } from 'react-resizable-panels'
import { IconButton } from '../components/icon-button.tsx'
import { keyLabel } from '../components/keys.tsx'
import { Loading } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { Marked } from '../servers/marked.tsx'
import { SHORTCUTS } from '../state/actions.ts'
import { useWidth } from '../traffic/use-width.ts'
import { closeReplay, sendDraft, showInTraffic } from './actions.ts'
import { DestinationBar, usePlan } from './destination.tsx'
import { faultOf, isEdited, subjectOf } from './drafts.ts'
import { IgnoredPaths } from './ignored-paths.tsx'
import { useOpenCalls } from './open-calls.ts'
import { Outcome, UnderWay, useStoredAnswer, type Side } from './outcome.tsx'
import { useIgnored, type Draft } from './state.ts'
import { rejudged, standingOf, type Standing } from './verdict.tsx'

// Its pattern engine is of no use to any other screen.
const ArgumentsEditor = lazy(() => import('./arguments-editor.tsx'))

const NARROWEST_SIDE_BY_SIDE = 900

export function standingOfDraft(
  { sending, result, recorded }: Draft,
  ignored: string[],
): Standing | undefined {
  if (sending) return 'running'
  if (!result) return undefined
  if (result.wasCancelled) return 'cancelled'
  return !recorded && result.verdict === 'same' ? 'answered' : rejudged(result, ignored).verdict
}

function Result({ draft, recorded }: { draft: Draft; recorded?: Side }) {
  const { server, method, sending } = draft
  const ignored = useIgnored(server)
  const open = useOpenCalls(({ calls }) =>
    calls.findLast(
      (call) =>
        sending !== undefined &&
        call.server === server &&
        call.method === method &&
        call.startedAt >= sending.since &&
        (sending.session
          ? call.session === sending.session && call.requester === 'sluice'
          : !sending.known.has(call.session)),
    ),
  )
  const result = sending ? undefined : draft.result
  const instead = sending ? (
    <UnderWay call={open} since={sending.since} />
  ) : result ? (
    'No answer came.'
  ) : (
    `Send the call (${keyLabel(SHORTCUTS.send.key)}) to see its answer here.`
  )
  const remarks = result && [
    result.to === 'live' ? 'From the live session' : 'From a fresh copy',
    recorded && !isEdited(draft, result.text) && 'sent as recorded',
    result.text !== draft.text && 'not with the text that is now in the editor',
  ]
  return (
    <div className="stack">
      <div className="fill">
        <Outcome
          server={server}
          title="Result"
          standing={sending ? standingOf(open) : standingOfDraft(draft, ignored)}
          result={result}
          before={recorded && (result?.before ? { ...recorded, text: result.before } : recorded)}
          after={{ text: result?.after ?? null, durationMs: result?.durationMs ?? null, instead }}
          remark={remarks?.filter(Boolean).join(', ')}
        />
      </div>
      {recorded && <IgnoredPaths replay={draft} />}
    </div>
  )
}

function RecordedResult({ draft, call }: { draft: Draft; call: number }) {
  return <Result draft={draft} recorded={useStoredAnswer(call)} />
}

export function DraftView({ draft }: { draft: Draft }) {
  const { server, name, method, recorded, sending, text, original } = draft
  const plan = usePlan(server, subjectOf(draft, original))
  const [ref, width] = useWidth()
  const orientation = width < NARROWEST_SIDE_BY_SIDE ? 'vertical' : 'horizontal'
  const action = sendDraft(draft)
  return (
    <div ref={ref} className="stack">
      <div className="bar">
        <h2 className="clipped">
          <Marked text={(name ?? method).slice(0, 500)} />
        </h2>
        <span className="grow soft clipped">
          {name !== null && `${method} on `}
          <Marked text={server} />
        </span>
        <button
          type="button"
          className={sending ? 'button' : 'button primary'}
          title={`${action.label} (${keyLabel(action.key ?? '')})`}
          disabled={!sending && faultOf(draft, text) !== undefined}
          onClick={(event) => event.detail < 2 && action.run()}
        >
          <action.icon />
          {action.label}
        </button>
        {recorded && <IconButton action={showInTraffic('Show the recorded call', recorded.call)} />}
        <IconButton action={closeReplay(draft)} />
      </div>
      <DestinationBar replay={draft} plan={plan.data} onStart={action.run} />
      <Refusal error={draft.error ?? plan.error} />
      <div className="fill">
        {width > 0 && (
          <Split
            key={orientation}
            id={`draft-${orientation}`}
            orientation={orientation}
            panelIds={['edit', 'result']}
          >
            <Panel
              id="edit"
              defaultSize={orientation === 'vertical' ? '42%' : '34%'}
              minSize={orientation === 'vertical' ? 100 : 260}
            >
              <Suspense fallback={<Loading />}>
                <ArgumentsEditor draft={draft} />
              </Suspense>
            </Panel>
            <SplitHandle label="Resize the result" />
            <Panel id="result" minSize={160}>
              {recorded ? <RecordedResult draft={draft} call={recorded.call} /> : <Result draft={draft} />}
            </Panel>
          </Split>
        )}
      </div>
    </div>
  )
}
