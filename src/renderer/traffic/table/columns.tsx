import {
  columnResizingFeature,
  columnSizingFeature,
  columnVisibilityFeature,
  createColumnHelper,
  rowSortingFeature,
  tableFeatures,
} from '@tanstack/react-table'
import type { ComponentType } from 'react'
import type { CallQuery } from '../../../shared/api.ts'
import { formatBytes } from '../../../shared/format.ts'
import type { CallRow } from '../../../shared/model.ts'
import { Status } from '../status.tsx'
import { Method, ServerName, Subject, Time } from './cells.tsx'
import { Took, WaterfallBar, WaterfallHeading } from './waterfall.tsx'

export const features = tableFeatures({
  rowSortingFeature,
  columnSizingFeature,
  columnResizingFeature,
  columnVisibilityFeature,
})
export type Features = typeof features

function Size({ call: { requestBytes, responseBytes } }: { call: CallRow }) {
  return (
    <span
      className="soft"
      title={`Request ${formatBytes(requestBytes)}, response ${formatBytes(responseBytes)}`}
    >
      {formatBytes(requestBytes + responseBytes)}
    </span>
  )
}

interface SortableColumn {
  sort: CallQuery['sort']
  title: string
  Cell: ComponentType<{ call: CallRow }>
  largestFirst: boolean
}

export const SORTABLE_COLUMNS: SortableColumn[] = [
  { sort: 'time', title: 'Time', Cell: Time, largestFirst: false },
  { sort: 'server', title: 'Server', Cell: ServerName, largestFirst: false },
  { sort: 'method', title: 'Method', Cell: Method, largestFirst: false },
  { sort: 'name', title: 'Name and args', Cell: Subject, largestFirst: false },
  { sort: 'status', title: 'Status', Cell: Status, largestFirst: false },
  { sort: 'duration', title: 'Took', Cell: Took, largestFirst: true },
  { sort: 'size', title: 'Size', Cell: Size, largestFirst: true },
]

const helper = createColumnHelper<Features, CallRow>()

export const columns = helper.columns([
  ...SORTABLE_COLUMNS.map(({ sort, title, Cell, largestFirst }) =>
    // The store sorts, but only a column with an accessor counts as sortable.
    helper.accessor((call) => call.id, {
      id: sort,
      header: title,
      minSize: 48,
      sortDescFirst: largestFirst,
      cell: ({ row }) => <Cell call={row.original} />,
    }),
  ),
  helper.display({
    id: 'waterfall',
    header: WaterfallHeading,
    enableResizing: false,
    cell: ({ row }) => <WaterfallBar call={row.original} />,
  }),
])

export const NARROWEST_WATERFALL = 80

/** Just enough to tell the rows apart, so that the waterfall has most of the width. */
export function columnsBesideWideWaterfall(width: number, showsServer: boolean) {
  const roomy = width >= 1000
  const sizing: Record<string, number> = roomy
    ? { server: 84, method: 100, name: Math.round(width * 0.15), status: 92, duration: 60 }
    : { server: 72, method: 84, name: Math.max(110, Math.round(width * 0.22)) }
  return {
    visibility: { time: false, size: false, server: showsServer, status: roomy, duration: roomy },
    sizing,
  }
}

/** Widths that fill the table. The name takes most of what is spare, and the waterfall the rest. */
export function fittedColumns(width: number, showsServer: boolean) {
  const narrow = width < 860
  // Beside the log in a small window.
  const tiny = width < 560
  const visibility = {
    server: showsServer,
    size: !(narrow && showsServer) && !tiny,
    time: !tiny,
    duration: !tiny,
  }
  const fixed = narrow
    ? {
        time: 72,
        server: tiny ? 64 : 72,
        method: tiny ? 78 : 106,
        status: tiny ? 64 : 92,
        duration: 62,
        size: 62,
      }
    : {
        time: 104,
        server: 96,
        method: width < 1000 ? 120 : width < 1200 ? 148 : 176,
        status: 112,
        duration: 72,
        size: 66,
      }
  const shown: Record<string, boolean> = visibility
  const spare = Object.entries(fixed).reduce(
    (left, [column, size]) => left - (shown[column] === false ? 0 : size),
    width,
  )
  const name = Math.max(100, Math.floor(Math.min(spare * (narrow ? 0.6 : 0.64), spare - NARROWEST_WATERFALL)))
  return { visibility, sizing: { ...fixed, name } }
}
