import type { TimeRange } from '../../../shared/api.ts'
import { setRange, useView } from '../view.ts'

/** For each range, the one that it was chosen from. */
const chosenFrom = new WeakMap<TimeRange, TimeRange | undefined>()

export function zoomTo({ from, to }: TimeRange): void {
  const range = { from, to: Math.max(to, from + 1) }
  chosenFrom.set(range, useView.getState().query.range)
  setRange(range)
}

export function zoomBack(): void {
  const { range } = useView.getState().query
  if (range) setRange(chosenFrom.get(range))
}
