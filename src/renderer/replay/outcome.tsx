// A call's new answer beside its recorded one.
import { useState, type ReactNode } from 'react'
import { diffJson } from '../../shared/diff/json.ts'
import { volatileIn } from '../../shared/diff/volatile.ts'
import { formatDuration } from '../../shared/format.ts'
import type { CallRow } from '../../shared/model.ts'
import type { ReplayedCall } from '../../shared/replay.ts'
import { MASK } from '../../shared/secrets.ts'
import { Banner } from '../components/banner.tsx'
import { ErrorBoundary } from '../components/error-boundary.tsx'
import { IconButton } from '../components/icon-button.tsx'
import { Loading } from '../components/placeholder.tsx'
import { Segmented } from '../components/segmented.tsx'
import { JsonDiff } from '../diff/json-diff.tsx'
import { useNow } from '../state/use-now.ts'
import { useCallDetail } from '../traffic/detail/use-call-detail.ts'
import { Answer } from '../traffic/preview/preview-tab.tsx'
import { showInTraffic } from './actions.ts'
import { setIgnored, useIgnored } from './state.ts'
import { Verdict, type Standing } from './verdict.tsx'

const VIEWS = [
  { value: 'diff', label: 'Diff' },
  { value: 'preview', label: 'Preview' },
] as const

/** `text` is undefined while it loads, and null if there is none. */
export interface Side {
  text: string | null | undefined
  durationMs: number | null
  /** Shown if there is no text. */
  instead: ReactNode
}

export function useStoredAnswer(id: number): Side {
  const { data, error } = useCallDetail(id, false)
  if (error !== undefined) return { text: null, durationMs: null, instead: error }
  if (data?.call.id !== id) return { text: undefined, durationMs: null, instead: null }
  const text = data.frames.findLast(({ kind }) => kind === 'response')?.text ?? null
  const { status, durationMs } = data.call
  const isOpen = status === 'held' || status === 'pending'
  return { text, durationMs, instead: isOpen ? 'It has no answer yet.' : 'It got no answer.' }
}

export function UnderWay({ call, since }: { call: CallRow | undefined; since: number | undefined }) {
  const now = useNow(100)
  const { value, total } = call?.progress ?? {}
  const isHeld = call?.status === 'held'
  return (
    <span className="under-way">
      {!isHeld && <progress aria-label="Progress" {...(total ? { value, max: total } : {})} />}
      <span>
        {isHeld
          ? 'It waits for a decision, in the bar below.'
          : value === undefined
            ? 'Waiting for the answer.'
            : `At ${value}${total ? ` of ${total}` : ''}.`}
        {since !== undefined && (
          <span className="small faint"> {formatDuration(Math.max(0, now - since))}</span>
        )}
      </span>
    </span>
  )
}

const differsUnseen = ({ before, after }: { before: string; after: string }, ignore: string[]) =>
  after.includes(MASK) && diffJson(before, after, ignore, 1).length === 0

const labelled = (label: string, { durationMs }: Side) =>
  durationMs === null ? label : `${label} · ${formatDuration(durationMs)}`

function Column({ label, side }: { label: string; side: Side }) {
  return (
    <div className="blocks" role="group" aria-label={label}>
      <h4 className="caption">{labelled(label, side)}</h4>
      {side.text ? <Answer text={side.text} /> : <p className="soft">{side.instead}</p>}
    </div>
  )
}

interface Props {
  server: string
  title: string
  standing: Standing | undefined
  result: ReplayedCall | undefined
  /** Undefined for a new call. */
  before: Side | undefined
  after: Side
  remark?: ReactNode
}

export function Outcome({ server, title, standing, result, before, after, remark }: Props) {
  const [view, setView] = useState<(typeof VIEWS)[number]['value']>('diff')
  const ignored = useIgnored(server)
  const pair = before?.text && after.text ? { before: before.text, after: after.text } : undefined
  const uncounted = pair ? [...volatileIn(result?.method ?? '', pair.before, pair.after), ...ignored] : []
  const isLoading = after.text === undefined || (before && before.text === undefined)
  return (
    <section className="stack pane outcome" aria-label="Result">
      <div className="bar pane-bar">
        <h3 className="clipped">{title}</h3>
        <span className="line" role="status">
          {standing && <Verdict standing={standing} />}
        </span>
        <span className="grow small faint clipped">{remark}</span>
        {pair && <Segmented label="Show as" options={VIEWS} value={view} onChange={setView} />}
        {typeof result?.newCall === 'number' && (
          <IconButton action={showInTraffic('Show the new call', result.newCall)} />
        )}
      </div>
      {result?.reason && standing !== 'cancelled' && (
        <Banner tone={result.verdict === 'failed' ? 'error' : 'info'}>
          <p className="as-written">{result.reason}</p>
        </Banner>
      )}
      {standing === 'changed' && pair && differsUnseen(pair, uncounted) && (
        <Banner tone="info">
          The answers differ in a masked secret, at {result?.paths.slice(0, 3).join(', ')}.
        </Banner>
      )}
      <ErrorBoundary key={`${result?.newCall} ${view}`}>
        {isLoading ? (
          <Loading />
        ) : pair && before && view === 'diff' ? (
          <JsonDiff
            {...pair}
            ignore={uncounted}
            beforeLabel={labelled('Recorded', before)}
            afterLabel={labelled('Replayed', after)}
            onIgnore={(path) => setIgnored(server, [...ignored, path])}
          />
        ) : (
          <div className="fill scroller padded" role="group" aria-label="Answers" tabIndex={0}>
            <div className="answers">
              {before && <Column label="Recorded" side={before} />}
              <Column label={before ? 'Replayed' : 'Answer'} side={after} />
            </div>
          </div>
        )}
      </ErrorBoundary>
    </section>
  )
}
