import { CircleCheck } from 'lucide-react'
import { useState } from 'react'
import { CALL_KINDS, type CallDifference, type CallKind } from '../../shared/diff/api.ts'
import { formatCount, formatDuration, plural } from '../../shared/format.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { CallDiff } from './call-diff.tsx'
import { KIND_TONES } from './diff-pane.tsx'
import { useIgnoredPaths } from './state.ts'
import { useAnswer } from './use-answer.ts'

const keyOf = ({ before, after }: CallDifference) => `${before?.id} ${after?.id}`

function detailOf({ kind, before, after, changes, summary }: CallDifference): string {
  if (kind === 'slower')
    return [before, after].map((call) => formatDuration(call?.durationMs ?? 0)).join(' → ')
  return changes[0]?.path ?? summary
}

export function SessionDiff({ before, after }: { before: string; after: string }) {
  const [only, setOnly] = useState<CallKind>()
  const [chosen, choose] = useState<string>()
  const ignore = useIgnoredPaths()
  const { data, error, reload, isStale } = useAnswer('diff.sessions', { before, after, ignore })
  if (!data) return <Awaited what="the comparison" error={error} reload={reload} />

  const { counts } = data
  const kinds = CALL_KINDS.filter((kind) => counts[kind] > 0)
  const shownKinds = only && kinds.includes(only) ? [only] : kinds
  const calls = data.calls.filter(({ kind }) => shownKinds.includes(kind))
  const unlisted = shownKinds.reduce((sum, kind) => sum + counts[kind], 0) - calls.length
  const selected = calls.find((call) => keyOf(call) === chosen) ?? calls[0]
  const same = `${plural(counts.same, 'call')} the same`
  if (!selected)
    return (
      <Placeholder icon={CircleCheck} title="No differences">
        <p>{same}.</p>
      </Placeholder>
    )
  return (
    <div className="beside" aria-busy={isStale}>
      <aside className="stack" aria-label="Calls">
        <div className="diff-kinds">
          {kinds.map((kind) => (
            <button
              key={kind}
              type="button"
              className="button"
              aria-pressed={only === kind}
              onClick={() => setOnly(only === kind ? undefined : kind)}
            >
              {formatCount(counts[kind])} {kind}
            </button>
          ))}
        </div>
        <PickList
          label="Calls that differ"
          items={calls}
          selected={selected}
          keyOf={keyOf}
          headingOf={() => ''}
          onSelect={(call) => choose(keyOf(call))}
        >
          {(call) => (
            <>
              <div className="line">
                <span className="strong clipped grow">{spellHidden(call.name ?? call.method)}</span>
                <span className="diff-kind" data-tone={KIND_TONES[call.kind]}>
                  {call.kind}
                </span>
              </div>
              <div className="mono soft clipped">{spellHidden(detailOf(call))}</div>
            </>
          )}
        </PickList>
        <p className="diff-footnote small soft" role="status">
          {isStale ? 'Comparing…' : `${same}.`}
          {unlisted > 0 && ` ${formatCount(unlisted)} more differ; sluice diff lists them all.`}
        </p>
      </aside>
      <CallDiff
        key={keyOf(selected)}
        before={selected.before?.id ?? null}
        after={selected.after?.id ?? null}
      />
    </div>
  )
}
