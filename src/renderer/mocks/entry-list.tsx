import { useState } from 'react'
import { formatDuration, plural } from '../../shared/format.ts'
import type { MockEntryRow } from '../../shared/mocks.ts'
import { ShowMore } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { inShort } from '../traffic/table/cells.tsx'

const PAGE_ROWS = 300
const OUTCOMES = {
  result: { label: 'Result', tone: undefined },
  error: { label: 'Error', tone: 'error' },
  never: { label: 'No answer', tone: 'warning' },
}

interface Props {
  entries: MockEntryRow[]
  generates: boolean
  onOpen: (line: number) => void
}

export function EntryList({ entries, generates, onOpen }: Props) {
  const [shown, setShown] = useState(PAGE_ROWS)
  return (
    <div className="scroller fill mock-entries">
      <div className="caption" aria-hidden>
        <span>Method</span>
        <span>Name</span>
        <span>Arguments</span>
        <span>Answer</span>
      </div>
      <ul aria-label="Entries">
        {entries
          .slice(0, shown)
          .map(({ method, name, summary, outcome, error, delayMs, questions, line }, index) => (
            <li key={index}>
              <button type="button" title={`Edit line ${line}`} onClick={() => onOpen(line)}>
                <span className="clipped soft">{spellHidden(method)}</span>
                <span className="clipped strong">{spellHidden(name ?? '')}</span>
                <span className="clipped soft">{inShort(summary)}</span>
                <span className="line" data-tone={OUTCOMES[outcome].tone}>
                  <span className="toned" title={error ?? undefined}>
                    {OUTCOMES[outcome].label}
                  </span>
                  {delayMs > 0 && <span className="tag">after {formatDuration(delayMs)}</span>}
                  {questions > 0 && <span className="tag">{plural(questions, 'question')}</span>}
                </span>
              </button>
            </li>
          ))}
      </ul>
      <p className="padded small faint">
        <ShowMore left={entries.length - shown} noun="item" onClick={() => setShown(shown + PAGE_ROWS)} />
        {generates
          ? 'Any other call of a listed tool, resource or prompt gets a generated answer.'
          : 'Any other call gets an error that names the nearest entry.'}
      </p>
    </div>
  )
}
