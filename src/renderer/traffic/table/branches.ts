// The lines that join inner and outgoing calls to the call that caused them. Rows keep their order, so calls of scripts that
// overlap are mixed, and each script has a lane of its own.
import { isInnerCall, isOutgoing, type CallRow } from '../../../shared/model.ts'

/** More scripts than this at once share the last lane. */
const LANES = 4

interface Line {
  /** The id of the call that it belongs to. */
  parent: number
  lane: number
  role: 'parent' | 'child' | 'passing'
  up: boolean
  down: boolean
}

export interface Branches {
  /** The same for all rows that lines connect, so that their texts align. */
  lanes: number
  lines: Line[]
}

export const isBranch = (call: CallRow): boolean =>
  isInnerCall(call) || (isOutgoing(call) && call.parent !== null)

/** By call, for the rows on screen, which are in order of time. */
export function branchesOf(calls: readonly CallRow[], descending: boolean): Map<number, Branches> {
  const parentOf = (call: CallRow) => (isBranch(call) ? call.parent?.id : undefined)
  const parents = new Set(calls.map(parentOf))
  const families = new Map<number, { first: number; last: number }>()
  calls.forEach((call, row) => {
    const id = parentOf(call) ?? call.id
    if (parents.has(id)) families.set(id, { first: families.get(id)?.first ?? row, last: row })
  })

  const branches = new Map<number, Branches>()
  let laneEnds: number[] = []
  let connected = new Set<Branches>()
  for (const [parent, { first, last }] of families) {
    if (laneEnds.every((end) => end < first)) [laneEnds, connected] = [[], new Set()]
    const free = laneEnds.findIndex((end) => end < first)
    const lane = free >= 0 ? free : Math.min(laneEnds.length, LANES - 1)
    laneEnds[lane] = Math.max(last, laneEnds[lane] ?? 0)
    const isOffScreen = !calls.some(({ id }) => id === parent)
    calls.slice(first, last + 1).forEach((call, step) => {
      const own = branches.get(call.id) ?? { lanes: 0, lines: [] }
      own.lines.push({
        parent,
        lane,
        role: call.id === parent ? 'parent' : parentOf(call) === parent ? 'child' : 'passing',
        up: step > 0 || (isOffScreen && !descending),
        down: first + step < last || (isOffScreen && descending),
      })
      branches.set(call.id, own)
      connected.add(own)
    })
    for (const each of connected) each.lanes = laneEnds.length
  }
  return branches
}
