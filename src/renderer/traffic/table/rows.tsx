import { FlexRender, type Cell, type Header } from '@tanstack/react-table'
import { ArrowDown, ArrowUp } from 'lucide-react'
import { memo } from 'react'
import type { CallRow } from '../../../shared/model.ts'
import { STATUS_LOOKS } from '../status.tsx'
import { selectCall } from '../view.ts'
import type { Features } from './columns.tsx'
import { resetWidth } from './use-call-table.ts'

export function HeaderCell({ header }: { header: Header<Features, CallRow> }) {
  const { column } = header
  const sorted = column.getIsSorted()
  const title = <FlexRender header={header} />
  return (
    <div role="columnheader" data-column={column.id} aria-sort={sorted ? `${sorted}ending` : undefined}>
      {column.getCanSort() ? (
        <button type="button" onClick={column.getToggleSortingHandler()}>
          <span className="clipped">{title}</span>
          {sorted && (sorted === 'asc' ? <ArrowUp /> : <ArrowDown />)}
        </button>
      ) : (
        title
      )}
      {column.getCanResize() && (
        <span
          className="column-resizer"
          data-active={column.getIsResizing() || undefined}
          onMouseDown={header.getResizeHandler()}
          onTouchStart={header.getResizeHandler()}
          onDoubleClick={() => resetWidth(column.id)}
        />
      )}
    </div>
  )
}

interface RowProps {
  call: CallRow
  cells: Cell<Features, CallRow>[]
  position: number
  selected: boolean
}

function Row({ call, cells, position, selected }: RowProps) {
  return (
    <div
      id={`call-${call.id}`}
      className="call-row"
      role="row"
      aria-rowindex={position + 2}
      aria-selected={selected}
      data-id={call.id}
      data-status={call.status}
      data-tone={STATUS_LOOKS[call.status].tone}
      // Not on click: while following, the row may have moved on by the time the button comes up.
      onMouseDown={(event) => {
        if (event.button === 0) selectCall(call)
      }}
    >
      {cells.map((cell) => (
        <div key={cell.column.id} role="gridcell" data-column={cell.column.id}>
          <FlexRender cell={cell} />
        </div>
      ))}
    </div>
  )
}

/** The table makes new cells with every step of scrolling, so they are compared by column. */
export const BodyRow = memo(
  Row,
  (a, b) =>
    a.call === b.call &&
    a.position === b.position &&
    a.selected === b.selected &&
    a.cells.length === b.cells.length &&
    a.cells.every((cell, index) => cell.id === b.cells[index]?.id),
)
