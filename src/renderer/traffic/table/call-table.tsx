import { useEffect, useMemo, type CSSProperties, type KeyboardEvent } from 'react'
import type { CallRow } from '../../../shared/model.ts'
import { ActionMenu } from '../../components/action-menu.tsx'
import { stepFor } from '../../components/list-keys.ts'
import { Awaited } from '../../components/placeholder.tsx'
import { attempt } from '../../state/toast.ts'
import { callMenu, focusOn, TABLE_ID } from '../actions.ts'
import { useView } from '../view.ts'
import { refreshCalls, stepSelection, useCallList } from './call-list.ts'
import { NARROWEST_WATERFALL } from './columns.tsx'
import { BranchesProvider } from './nesting.tsx'
import { NoCalls } from './no-calls.tsx'
import { BodyRow, HeaderCell } from './rows.tsx'
import './table.css'
import { useCallTable } from './use-call-table.ts'
import { useRowKeys } from './use-row-keys.ts'
import { HEADER_HEIGHT, ROW_HEIGHT, useScaledScroll } from './use-scaled-scroll.ts'
import { ClockProvider, WaterfallCuts } from './waterfall.tsx'

const NO_ROWS: CallRow[] = []

export function CallTable() {
  const { page, query, error, top: wantedTop, height } = useCallList()
  const selected = useView((view) => view.selected)
  const isOutdated = useView((view) => view.query !== query)
  const { scroller, onScroll, size, range } = useScaledScroll()

  const offset = page?.offset ?? 0
  // Scrolled beyond the rows in hand, it shows the nearest of them until the others come.
  const top = Math.max(offset, Math.min(wantedTop, offset + (page?.rows.length ?? 0) - height))
  const first = Math.floor(top)
  const end = Math.max(first, Math.ceil(top + height))
  const rows = error === undefined ? page?.rows : undefined
  const calls = useMemo(
    () => rows?.slice(first - offset, end - offset) ?? NO_ROWS,
    [rows, first, end, offset],
  )
  const keys = useRowKeys(calls)
  const table = useCallTable(calls, size.width)

  const headers = table.getHeaderGroups()[0]?.headers ?? []
  const widths = headers.filter(({ column }) => column.getCanResize()).map((header) => header.getSize())
  const fixedWidth = widths.reduce((sum, width) => sum + width, 0)
  const layout = {
    '--columns': `${widths.map((width) => `${width}px`).join(' ')} minmax(0, 1fr)`,
    '--fixed-width': `${fixedWidth}px`,
    '--row-height': `${ROW_HEIGHT}px`,
    '--header-height': `${HEADER_HEIGHT}px`,
    height: `calc(100% + ${range}px)`,
    minWidth: fixedWidth + NARROWEST_WATERFALL,
  } as CSSProperties

  useEffect(() => {
    if (document.activeElement === document.body) focusOn(TABLE_ID)
  }, [])

  const onKeyDown = (event: KeyboardEvent) => {
    const step = stepFor(event.key, Math.max(1, Math.floor(height) - 1))
    if (step === undefined) return
    event.preventDefault()
    attempt(stepSelection(step))
  }

  const actionsFor = (id: string | undefined) => {
    const call = id === undefined ? selected : calls.find((each) => String(each.id) === id)
    return call ? callMenu(call) : []
  }

  return (
    <div className="call-table" data-outdated={isOutdated || undefined}>
      <ActionMenu actionsFor={actionsFor}>
        <div
          ref={scroller}
          id={TABLE_ID}
          className="call-scroller"
          role="grid"
          aria-label="Calls"
          aria-busy={isOutdated}
          aria-rowcount={(page?.total ?? 0) + 1}
          aria-activedescendant={
            calls.some((call) => call.id === selected?.id) ? `call-${selected?.id}` : undefined
          }
          tabIndex={0}
          onScroll={onScroll}
          onKeyDown={onKeyDown}
        >
          <div style={layout}>
            <div className="call-viewport" style={{ height: size.height }}>
              <ClockProvider calls={calls}>
                <div className="call-header" role="row" aria-rowindex={1}>
                  {headers.map((header) => (
                    <HeaderCell key={header.id} header={header} />
                  ))}
                </div>
                <div
                  className="call-rows"
                  role="rowgroup"
                  style={{ translate: `0 ${Math.round((first - top) * ROW_HEIGHT)}px` }}
                >
                  <BranchesProvider calls={calls}>
                    {table.getRowModel().rows.map((row) => (
                      <BodyRow
                        key={keys[row.index]}
                        call={row.original}
                        cells={row.getVisibleCells()}
                        position={first + row.index}
                        selected={row.original.id === selected?.id}
                      />
                    ))}
                  </BranchesProvider>
                  <WaterfallCuts />
                </div>
              </ClockProvider>
            </div>
          </div>
        </div>
      </ActionMenu>
      {!rows?.length && (
        <div className="call-table-message">
          {rows && query ? (
            <NoCalls {...query} />
          ) : (
            <Awaited what="the calls" error={error} reload={refreshCalls} />
          )}
        </div>
      )}
    </div>
  )
}
