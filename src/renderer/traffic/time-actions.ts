// The actions of the activity strip, the waterfall, the sequence and the log.
import {
  ArrowLeft,
  ArrowRight,
  ArrowRightLeft,
  ChartColumn,
  FoldHorizontal,
  Scan,
  ScrollText,
  Table,
  Undo2,
  UnfoldHorizontal,
  X,
  ZoomIn,
  ZoomOut,
} from 'lucide-react'
import { SHORTCUTS, type Action } from '../state/actions.ts'
import { zoomBack } from './activity/zoom.ts'
import { useLayout } from './layout.ts'
import { fitWaterfall, panWaterfall, useWaterfallZoom, zoomWaterfall } from './table/waterfall-zoom.ts'
import { narrowToSession, scrollToSelected, setRange, useView } from './view.ts'

export const ACTIVITY_ID = 'activity'

export const goBackInZoom: Action = {
  label: 'Zoom back out',
  icon: Undo2,
  key: SHORTCUTS.zoomBack.key,
  run: zoomBack,
}
export const showAllTime: Action = { label: 'Show all time', icon: X, run: () => setRange(undefined) }

export const zoomIn: Action = {
  label: 'Zoom the waterfall in',
  icon: ZoomIn,
  key: '=',
  run: () => zoomWaterfall(1 / 2),
}
export const zoomOut: Action = {
  label: 'Zoom the waterfall out',
  icon: ZoomOut,
  key: '-',
  run: () => zoomWaterfall(2),
}
export const fitToRows: Action = {
  label: 'Fit the waterfall to the rows',
  icon: Scan,
  key: '0',
  run: fitWaterfall,
}
const PANS: Action[] = [
  { label: 'Move the waterfall earlier', icon: ArrowLeft, key: '[', run: () => panWaterfall(-1 / 4) },
  { label: 'Move the waterfall later', icon: ArrowRight, key: ']', run: () => panWaterfall(1 / 4) },
]

export const toggleWide = (isWide: boolean): Action => ({
  label: isWide ? 'Narrow the waterfall' : 'Widen the waterfall',
  icon: isWide ? FoldHorizontal : UnfoldHorizontal,
  key: SHORTCUTS.wide.key,
  run: () => useLayout.setState({ wideWaterfall: !isWide }),
})

export const toggleSequence = (isShown: boolean): Action => ({
  label: isShown ? 'Show the table' : 'Show the sequence',
  icon: isShown ? Table : ArrowRightLeft,
  key: SHORTCUTS.sequence.key,
  run() {
    const { query, selected } = useView.getState()
    if (!isShown && query.session === undefined && selected) narrowToSession(selected.session)
    if (isShown && selected) scrollToSelected()
    useLayout.setState({ sequence: !isShown })
  },
})

export const toggleLog = (isShown: boolean): Action => ({
  label: isShown ? 'Hide the log' : 'Show the log beside the calls',
  icon: ScrollText,
  key: SHORTCUTS.log.key,
  run: () => useLayout.setState({ log: !isShown }),
})

export function timeActions(): Action[] {
  const { sequence, log, wideWaterfall } = useLayout.getState()
  const whenZoomed = useWaterfallZoom.getState().shown ? [fitToRows, ...PANS] : []
  return [
    toggleSequence(sequence),
    toggleLog(log),
    {
      label: 'Choose a time in the activity strip',
      icon: ChartColumn,
      key: SHORTCUTS.activity.key,
      run: () => document.getElementById(ACTIVITY_ID)?.focus(),
    },
    ...(useView.getState().query.range ? [goBackInZoom, showAllTime] : []),
    ...(sequence ? [] : [toggleWide(wideWaterfall), zoomIn, zoomOut, ...whenZoomed]),
  ]
}
