import { functionalUpdate, useTable, type ColumnSizingState } from '@tanstack/react-table'
import { useMemo } from 'react'
import { create, useStore } from 'zustand'
import { persist } from 'zustand/middleware'
import type { CallRow } from '../../../shared/model.ts'
import { useHasSeveralServers } from '../../state/sessions.ts'
import { useLayout } from '../layout.ts'
import { sortBy, useView } from '../view.ts'
import { columns, columnsBesideWideWaterfall, features, fittedColumns, SORTABLE_COLUMNS } from './columns.tsx'

/** Only the widths that the user has dragged. The others follow the window. */
const widthsNamed = (name: string) => create<ColumnSizingState>()(persist(() => ({}), { name }))
const WIDTHS = { usual: widthsNamed('sluice.columns'), wide: widthsNamed('sluice.columns.wide') }
const widthsNow = () => (useLayout.getState().wideWaterfall ? WIDTHS.wide : WIDTHS.usual)

export function resetWidth(column: string): void {
  widthsNow().setState(({ [column]: _forgotten, ...others }) => others, true)
}

export function useCallTable(data: CallRow[], width: number) {
  const { sort, descending, session } = useView((view) => view.query)
  const showsServer = useHasSeveralServers(session)
  const isWide = useLayout((layout) => layout.wideWaterfall)
  const dragged = useStore(isWide ? WIDTHS.wide : WIDTHS.usual)
  const state = useMemo(() => {
    const { visibility, sizing } = (isWide ? columnsBesideWideWaterfall : fittedColumns)(width, showsServer)
    const columnSizing: ColumnSizingState = { ...sizing, ...dragged }
    return { sorting: [{ id: sort, desc: descending }], columnVisibility: visibility, columnSizing }
  }, [width, isWide, showsServer, dragged, sort, descending])

  return useTable({
    features,
    columns,
    data,
    state,
    getRowId: (call) => String(call.id),
    manualSorting: true,
    enableMultiSort: false,
    enableSortingRemoval: false,
    columnResizeMode: 'onChange',
    onColumnSizingChange: (update) => widthsNow().setState((widths) => functionalUpdate(update, widths)),
    onSortingChange: (update) => {
      const [next] = functionalUpdate(update, state.sorting)
      const column = SORTABLE_COLUMNS.find((each) => each.sort === next?.id)
      if (next && column) sortBy(column.sort, next.desc)
    },
  })
}
