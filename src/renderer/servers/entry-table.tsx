import { ArrowDown, ArrowUp } from 'lucide-react'
import { useEffect, useId, useMemo, useRef, useState, type CSSProperties, type KeyboardEvent } from 'react'
import { clamp } from '../../shared/clamp.ts'
import { stepFor } from '../components/list-keys.ts'
import { ROW_HEIGHT, useTableRows } from '../components/use-table-rows.ts'
import type { Column } from './columns.tsx'
import type { Entry } from './entries.ts'

const PAGE_ROWS = 10

interface Sorting {
  column: Column
  isDescending: boolean
}

/** Those without a value come last either way. */
const sorted = (entries: Entry[], { column, isDescending }: Sorting) =>
  entries.toSorted((first, second) => {
    const [a, b] = [column.value(first), column.value(second)]
    if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined)
    const order = typeof a === 'number' && typeof b === 'number' ? a - b : String(a).localeCompare(String(b))
    return isDescending ? -order : order
  })

interface Props {
  label: string
  columns: Column[]
  entries: Entry[]
  selected: string | null
  onSelect: (name: string | null) => void
}

/** In the server's own order until a column is chosen. */
export function EntryTable({ label, columns, entries, selected, onSelect }: Props) {
  const id = useId()
  const scroller = useRef<HTMLDivElement>(null)
  const [sorting, setSorting] = useState<Sorting>()
  const rows = useMemo(() => (sorting ? sorted(entries, sorting) : entries), [entries, sorting])
  const position = rows.findIndex(({ name }) => name === selected)
  const virtual = useTableRows(rows.length, scroller)
  const drawn = virtual.getVirtualItems()

  // The details open below and may cover the row, so this waits for the layout.
  useEffect(() => {
    const frame = requestAnimationFrame(() =>
      scroller.current?.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: 'nearest' }),
    )
    return () => cancelAnimationFrame(frame)
  }, [selected])

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === 'Escape') return onSelect(null)
    const step = stepFor(event.key, PAGE_ROWS)
    if (step === undefined) return
    event.preventDefault()
    const next = clamp(position + step, 0, rows.length - 1)
    virtual.scrollToIndex(next)
    onSelect(rows[next]?.name ?? null)
  }

  return (
    <div
      ref={scroller}
      className="scroller entry-table"
      role="grid"
      aria-label={label}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={drawn.some(({ index }) => index === position) ? id + position : undefined}
      tabIndex={0}
      style={{ '--columns': columns.map(({ width }) => width).join(' ') } as CSSProperties}
      onKeyDown={onKeyDown}
    >
      <div role="row" aria-rowindex={1} className="entry-head">
        {columns.map((column) => {
          const isDescending = sorting?.column === column ? sorting.isDescending : undefined
          const isSorted = isDescending !== undefined
          return (
            <div
              key={column.title}
              role="columnheader"
              aria-sort={isSorted ? (isDescending ? 'descending' : 'ascending') : undefined}
              data-number={column.isNumber}
            >
              <button
                type="button"
                title={column.hint}
                onClick={() =>
                  setSorting({ column, isDescending: isSorted ? !isDescending : column.isNumber === true })
                }
              >
                {column.title}
                {isSorted && (isDescending ? <ArrowDown /> : <ArrowUp />)}
              </button>
            </div>
          )
        })}
      </div>
      <div role="rowgroup" style={{ height: rows.length * ROW_HEIGHT }}>
        {drawn.map(({ index }) => {
          const entry = rows[index]
          return (
            entry && (
              <div
                key={entry.name}
                id={id + index}
                role="row"
                aria-rowindex={index + 2}
                aria-selected={index === position}
                style={{ top: index * ROW_HEIGHT }}
                onClick={() => onSelect(entry.name)}
              >
                {columns.map(({ title, isNumber, cell }) => (
                  <div key={title} role="gridcell" data-number={isNumber}>
                    {cell(entry)}
                  </div>
                ))}
              </div>
            )
          )
        })}
      </div>
    </div>
  )
}
