import { EyeOff } from 'lucide-react'
import { useMemo, useState } from 'react'
import { MOST_CHANGES } from '../../shared/diff/json.ts'
import { excerpts } from '../../shared/diff/shown.ts'
import type { DiffView, PlacedChange } from '../../shared/diff/view.ts'
import { plural } from '../../shared/format.ts'
import { Diff } from '../components/diff.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import './diff.css'

export interface DiffPaneProps {
  view: DiffView
  beforeLabel?: string
  afterLabel?: string
  /** Gives each change a button that ignores its path. */
  onIgnore?: (path: string) => void
}

/** A row has room for little of what two values have in common. */
const LEAD = 8

export const KIND_TONES = {
  added: 'ok',
  removed: 'error',
  missing: 'error',
  changed: 'warning',
  slower: 'info',
}

function Values({ before, after, isSecret }: PlacedChange) {
  if (isSecret) return <span className="diff-values clipped">A different secret</span>
  const whole = [before, after].filter((value) => value !== null)
  // Each is cut by itself, so that a long old value cannot push the new one out of sight.
  const [first, second] = excerpts(before, after, LEAD).filter((value) => value !== null)
  return (
    <span className="diff-values mono" title={spellHidden(whole.join(' → '))}>
      <span className="clipped">{spellHidden(first ?? '')}</span>
      {second !== undefined && (
        <>
          {' → '}
          <span className="clipped">{spellHidden(second)}</span>
        </>
      )}
    </span>
  )
}

export function DiffPane({ view, beforeLabel = 'Before', afterLabel = 'After', onIgnore }: DiffPaneProps) {
  const { changes } = view
  const [chosen, choose] = useState<{ change: PlacedChange }>()
  const place = useMemo(() => {
    if (!chosen?.change.line || !changes.includes(chosen.change)) return undefined
    return { side: chosen.change.kind === 'removed' ? 'before' : 'after', line: chosen.change.line } as const
  }, [chosen, changes])
  const count = plural(changes.length, 'change')
  return (
    <div className="stack diff-pane">
      <div className="diff-count caption" role="status">
        {changes.length === 0 ? 'No changes' : changes.length < MOST_CHANGES ? count : `The first ${count}`}
      </div>
      {changes.length > 0 && (
        <ul className="diff-changes" aria-label="Changed paths">
          {changes.map((change, index) => (
            <li key={index} data-chosen={change === chosen?.change || undefined}>
              <button type="button" className="diff-change" onClick={() => choose({ change })}>
                <span className="diff-kind" data-tone={KIND_TONES[change.kind]}>
                  {change.kind}
                </span>
                <span className="diff-path mono clipped">{spellHidden(change.path)}</span>
                <Values {...change} />
              </button>
              {onIgnore && (
                <button
                  type="button"
                  className="diff-ignore"
                  aria-label={`Ignore ${change.path}`}
                  onClick={() => onIgnore(change.path)}
                >
                  <EyeOff size={13} aria-hidden /> Ignore
                </button>
              )}
            </li>
          ))}
        </ul>
      )}
      <Diff
        language="json"
        before={{ label: beforeLabel, text: view.before }}
        after={{ label: afterLabel, text: view.after }}
        place={place}
      />
    </div>
  )
}
