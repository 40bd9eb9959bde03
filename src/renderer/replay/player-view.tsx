import { CheckCheck, ListX } from 'lucide-react'
import { useCallback, useMemo, useState } from 'react'
import { Panel } from 'react-resizable-panels'
import { formatCount, plural } from '../../shared/format.ts'
import { VERDICTS, type PlannedCall, type ReplayedCall, type RunStatus } from '../../shared/replay.ts'
import { useRemote } from '../api/use-remote.ts'
import { IconButton } from '../components/icon-button.tsx'
import { keyLabel } from '../components/keys.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { Refusal } from '../components/refusal.tsx'
import { Segmented } from '../components/segmented.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { Marked } from '../servers/marked.tsx'
import type { Action } from '../state/actions.ts'
import { attempt } from '../state/toast.ts'
import { closeReplay, playerActions } from './actions.ts'
import { DestinationBar, usePlan } from './destination.tsx'
import { IgnoredPaths } from './ignored-paths.tsx'
import { useOpenCalls } from './open-calls.ts'
import { control, rowsMatching, subjectOf } from './players.ts'
import { RunDetail } from './run-detail.tsx'
import { RunTable, type RunRow } from './run-table.tsx'
import { change, isUnderWay, useIgnored, type Player } from './state.ts'
import { rejudged, standingOf, Verdict, type Standing } from './verdict.tsx'

const PACES = [
  { value: 'full', label: 'Full speed' },
  { value: 'recorded', label: 'Recorded pace' },
] as const

export const RUN_STATES: Record<RunStatus['state'], string> = {
  playing: 'Playing',
  paused: 'Paused',
  done: 'Done',
  stopped: 'Stopped',
  failed: 'Failed',
}

function Control({ action, look = '', isOff }: { action: Action; look?: string; isOff: boolean }) {
  return (
    <button
      type="button"
      className={`button ${look}`}
      title={`${action.label} (${keyLabel(action.key ?? '')})`}
      aria-disabled={isOff}
      onClick={() => isOff || action.run()}
    >
      <action.icon />
      {action.label}
    </button>
  )
}

function Controls({ player, isEmpty }: { player: Player; isEmpty: boolean }) {
  const { server, calls, run, pace } = player
  const { play, step, stop } = playerActions(player)
  const isOver = run !== undefined && !isUnderWay(run)
  return (
    <div className="bar player-bar">
      <h2 className="clipped">
        <Marked text={server} />
      </h2>
      <span className="grow soft clipped">
        {calls || player.leftOut.size > 0 ? 'Chosen calls' : 'The whole session'}
      </span>
      <Segmented
        label="Pace"
        options={PACES}
        value={pace}
        onChange={(chosen) => attempt(control(player, { pace: chosen }))}
      />
      <Control action={play} look="primary" isOff={isEmpty} />
      <Control action={step} isOff={isEmpty || isOver} />
      <Control action={stop} isOff={!isUnderWay(run)} />
      <IconButton action={closeReplay(player)} />
    </div>
  )
}

function Calls({ player, calls }: { player: Player; calls: PlannedCall[] }) {
  const { server, session, run, leftOut } = player
  const ignored = useIgnored(server)
  const [onlyDifferences, setOnlyDifferences] = useState(false)
  const openCalls = useOpenCalls((state) => state.calls)
  const { data: recorded } = useRemote(
    useCallback(
      async () => new Map((await rowsMatching({ session })).rows.map((row) => [row.id, row])),
      [session],
    ),
    () => false,
  )
  const results = useMemo(
    () =>
      new Map<number, ReplayedCall>(
        [...player.results].map(([index, result]) => [index, rejudged(result, ignored)]),
      ),
    [player.results, ignored],
  )
  const verdicts = [...results.values()].map(({ verdict }) => verdict)
  const differs = (index: number) => ['changed', 'failed'].includes(results.get(index)?.verdict ?? '')
  const isNarrowed = onlyDifferences && run !== undefined
  const indexes = [...calls.keys()].filter((index) => !isNarrowed || differs(index))
  const latest = run?.open[0] ?? [...results.keys()].at(-1)
  const selected = player.selected ?? (run && !isUnderWay(run) ? (indexes.find(differs) ?? latest) : latest)

  const openCallOf = ({ method, name }: PlannedCall) =>
    openCalls.findLast(
      (call) => call.session === run?.newSession && call.method === method && call.name === name,
    )

  function rowAt(index: number): RunRow | undefined {
    const planned = calls[index]
    if (!planned) return undefined
    const result = results.get(index)
    const willBeSent = run ? isUnderWay(run) : !leftOut.has(planned.call)
    const unanswered: Standing = run?.open.includes(index)
      ? standingOf(openCallOf(planned))
      : willBeSent
        ? 'waiting'
        : 'not sent'
    return {
      planned,
      recorded: recorded?.get(planned.call ?? -1),
      result,
      standing: result?.verdict ?? unanswered,
    }
  }

  function toggle(index: number): void {
    const next = new Set(leftOut)
    const call = calls[index]?.call ?? null
    if (!next.delete(call)) next.add(call)
    change(player, { leftOut: next })
  }

  const row = selected === undefined ? undefined : rowAt(selected)
  const call = row?.planned.call ?? undefined
  return (
    <>
      <div className="bar run-totals">
        <span
          className="line run-counts"
          role="status"
          aria-label="Totals"
          aria-busy={run?.state === 'playing'}
        >
          <span className="strong">
            {run
              ? `${RUN_STATES[run.state]}: ${formatCount(results.size)} of ${formatCount(run.total)}`
              : `${plural(calls.length - leftOut.size, 'call')} to send`}
          </span>
          {VERDICTS.map((verdict) => {
            const count = verdicts.filter((each) => each === verdict).length
            return count > 0 && <Verdict key={verdict} standing={verdict} count={count} />
          })}
        </span>
        <span className="grow">
          {isUnderWay(run) && (
            <progress aria-label="Calls replayed" value={results.size} max={calls.length} />
          )}
        </span>
        {run ? (
          <label className="line soft">
            <input
              type="checkbox"
              checked={onlyDifferences}
              onChange={({ target }) => setOnlyDifferences(target.checked)}
            />
            Only differences
          </label>
        ) : (
          <button
            type="button"
            className="button quiet"
            onClick={() =>
              change(player, { leftOut: new Set(leftOut.size > 0 ? [] : calls.map((each) => each.call)) })
            }
          >
            {leftOut.size > 0 ? 'Tick all' : 'Untick all'}
          </button>
        )}
        {run && !isUnderWay(run) && <IconButton action={playerActions(player).reset} />}
      </div>
      <div className="fill">
        <Split
          id="player"
          orientation="vertical"
          panelIds={call === undefined ? ['calls'] : ['calls', 'detail']}
        >
          <Panel id="calls" minSize={80}>
            {indexes.length === 0 ? (
              <Placeholder
                icon={CheckCheck}
                title={isUnderWay(run) ? 'No differences so far' : 'No differences'}
              />
            ) : (
              <RunTable
                indexes={indexes}
                rowAt={rowAt}
                selected={selected}
                onSelect={(index) => change(player, { selected: index })}
                onToggle={run ? undefined : toggle}
              />
            )}
          </Panel>
          {row && call !== undefined && (
            <>
              <SplitHandle label="Resize the result" />
              <Panel id="detail" defaultSize="58%" minSize={140}>
                <RunDetail server={server} row={row} call={call} open={openCallOf(row.planned)} />
              </Panel>
            </>
          )}
        </Split>
      </div>
      <IgnoredPaths replay={player} />
    </>
  )
}

export function PlayerView({ player }: { player: Player }) {
  const plan = usePlan(player.server, subjectOf(player))
  const calls = player.run?.calls ?? plan.data?.calls
  const isEmpty = !player.run && (calls?.length ?? 0) <= player.leftOut.size
  return (
    <div className="stack pane">
      <Controls player={player} isEmpty={isEmpty} />
      <DestinationBar replay={player} plan={plan.data} onStart={playerActions(player).play.run} />
      <Refusal error={player.error ?? player.run?.problem ?? undefined} />
      {!calls ? (
        <Awaited what="the calls" error={plan.error} reload={plan.reload} />
      ) : calls.length === 0 ? (
        <Placeholder icon={ListX} title="Nothing to replay">
          <p>The client made no calls here, apart from the handshake.</p>
        </Placeholder>
      ) : (
        <Calls player={player} calls={calls} />
      )}
    </div>
  )
}
