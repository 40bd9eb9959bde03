import { useEffect, useMemo, useState } from 'react'
import type { CallRow } from '../../shared/model.ts'
import { MOST_MARKED_CALLS, type CallMarks } from '../../shared/timeline.ts'
import { coalesce } from '../api/coalesce.ts'
import { rpc } from '../api/connection.ts'
import { paced } from '../api/paced.ts'

const REST_MS = 100

const hasMarks = ({ heldMs, status, rounds, progress, responseBytes }: CallRow) =>
  heldMs > 0 ||
  status === 'held' ||
  rounds > 1 ||
  progress !== null ||
  (status === 'pending' && responseBytes > 0)

function marksLoader(show: (marks: CallMarks[]) => void) {
  let ids: number[] = []
  const fetch = paced(async () => (ids.length > 0 ? rpc.call('calls.marks', { ids }) : []), REST_MS)
  // The rows report a failure of the service. Their bars only go without marks.
  const load = coalesce(() => fetch().then(show, () => show([])))
  return (wanted: number[]) => {
    ids = wanted
    load()
  }
}

/** The marks of those calls that have any, by id. They are fetched again when such a call changes. */
export function useMarks(calls: readonly CallRow[]): ReadonlyMap<number, CallMarks> {
  const [marks, setMarks] = useState<CallMarks[]>([])
  const [load] = useState(() => marksLoader(setMarks))
  const ids = new Set(calls.map(({ id }) => id))
  const lacksParent = ({ parent }: CallRow) => parent !== null && !ids.has(parent.id)
  const states = JSON.stringify(
    calls
      .filter((call) => hasMarks(call) || lacksParent(call))
      .slice(0, MOST_MARKED_CALLS)
      .map((call) => [
        call.id,
        call.status,
        call.rounds,
        call.heldMs,
        call.responseBytes,
        call.progress,
        // Its parent may have ended unseen, which matters once there is a later row.
        lacksParent(call) && Math.max(...ids),
      ]),
  )
  useEffect(() => load((JSON.parse(states) as [number][]).map(([id]) => id)), [load, states])
  return useMemo(() => new Map(marks.map((each) => [each.id, each])), [marks])
}
