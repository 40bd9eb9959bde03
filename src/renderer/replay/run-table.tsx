import { useEffect, useId, useRef, type KeyboardEvent } from 'react'
import { clamp } from '../../shared/clamp.ts'
import { formatDuration } from '../../shared/format.ts'
import type { CallRow } from '../../shared/model.ts'
import type { PlannedCall, ReplayedCall } from '../../shared/replay.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { stepFor } from '../components/list-keys.ts'
import { ROW_HEIGHT, useTableRows } from '../components/use-table-rows.ts'
import '../servers/servers.css'
import { inShort } from '../traffic/table/cells.tsx'
import { Verdict, type Standing } from './verdict.tsx'

const PAGE_ROWS = 10
const TITLES = ['#', 'Call', 'Result', 'Recorded', 'Replayed']
const NUMBERS = ['Recorded', 'Replayed']

export interface RunRow {
  planned: PlannedCall
  recorded: CallRow | undefined
  result: ReplayedCall | undefined
  standing: Standing
}

interface Props {
  /** Positions in the run. */
  indexes: number[]
  rowAt: (index: number) => RunRow | undefined
  selected: number | undefined
  onSelect: (index: number | undefined) => void
  /** Given while calls can still be left out. */
  onToggle: ((index: number) => void) | undefined
}

const took = (ms: number | null | undefined) => (typeof ms === 'number' ? formatDuration(ms) : '')

function Cells({ row, index, onToggle }: { row: RunRow; index: number } & Pick<Props, 'onToggle'>) {
  const { planned, recorded, result, standing } = row
  const why = standing === 'changed' ? result?.paths.slice(0, 3).join(', ') : result?.reason
  return (
    <>
      <div role="gridcell" className="faint">
        {onToggle && (
          <input
            type="checkbox"
            tabIndex={-1}
            aria-label={`Send call ${index + 1}`}
            checked={standing === 'waiting'}
            onChange={() => onToggle(index)}
          />
        )}
        {index + 1}
      </div>
      <div role="gridcell">
        <span className="strong clipped run-name">{spellHidden(planned.name ?? planned.method)}</span>
        {planned.asks && (
          <span className="tag" title="The tool is not marked read-only">
            may write
          </span>
        )}
        <span className="faint clipped">{recorded && inShort(recorded.summary)}</span>
      </div>
      <div role="gridcell">
        <Verdict standing={standing} />
        <span className="soft clipped">{why && spellHidden(why)}</span>
      </div>
      <div role="gridcell" className="soft" data-number>
        {took(recorded?.durationMs)}
      </div>
      <div role="gridcell" data-number>
        {took(result?.durationMs)}
      </div>
    </>
  )
}

export function RunTable({ indexes, rowAt, selected, onSelect, onToggle }: Props) {
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const position = selected === undefined ? -1 : indexes.indexOf(selected)
  const virtual = useTableRows(indexes.length, scroller)
  const drawn = virtual.getVirtualItems()
  useEffect(() => {
    if (position >= 0) virtual.scrollToIndex(position)
  }, [virtual, position])

  const onKeyDown = (event: KeyboardEvent) => {
    const step = stepFor(event.key, PAGE_ROWS)
    if (step !== undefined) onSelect(indexes[clamp(position + step, 0, indexes.length - 1)])
    else if (event.key === 'Escape') onSelect(undefined)
    else if (event.key === ' ' && selected !== undefined && event.target === scroller.current)
      onToggle?.(selected)
    else return
    event.preventDefault()
  }

  return (
    <div
      ref={scroller}
      className="scroller entry-table run-table"
      role="grid"
      aria-label="Calls to replay"
      aria-rowcount={indexes.length + 1}
      aria-activedescendant={drawn.some(({ index }) => index === position) ? id + position : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      // Someone who scrolls is reading, so the list stops following the run.
      onWheel={() => onSelect(selected)}
    >
      <div role="row" aria-rowindex={1} className="entry-head">
        {TITLES.map((title) => (
          <div key={title} role="columnheader" data-number={NUMBERS.includes(title) || undefined}>
            {title}
          </div>
        ))}
      </div>
      <div role="rowgroup" style={{ height: indexes.length * ROW_HEIGHT }}>
        {drawn.map(({ index: at }) => {
          const index = indexes[at] ?? -1
          const row = rowAt(index)
          return (
            row && (
              <div
                key={index}
                id={id + at}
                role="row"
                aria-rowindex={at + 2}
                aria-selected={at === position}
                style={{ top: at * ROW_HEIGHT }}
                onClick={() => onSelect(index)}
              >
                <Cells row={row} index={index} onToggle={onToggle} />
              </div>
            )
          )
        })}
      </div>
    </div>
  )
}
