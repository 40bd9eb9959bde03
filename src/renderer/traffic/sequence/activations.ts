// The bars on the lifelines: each runs from a request to its answer, or through a hold.
import { isOutgoing, type Requester } from '../../../shared/model.ts'
import type { SequenceCall, SequencePage } from '../../../shared/timeline.ts'

const LANES = 6

export interface Activation {
  call: SequenceCall
  on: Requester
  /** Indexes into the page's steps. They may lie one beyond either end. */
  first: number
  last: number
  /** Bars that overlap stand side by side. */
  lane: number
}

export function activationsOf({ steps, calls }: SequencePage): Activation[] {
  const indexOf = new Map(steps.map(({ id }, index) => [id, index]))
  /** A message in a batch has the place of its batch. */
  const place = (frame: number | null) =>
    frame === null || frame > (steps.at(-1)?.id ?? 0)
      ? steps.length
      : (indexOf.get(frame) ?? steps.findLastIndex(({ id }) => id <= frame))

  const bars = calls.flatMap((call) => {
    // A service has no lifeline.
    if (isOutgoing(call)) return []
    const own = steps.filter((step) => step.call === call.id)
    const holds = call.holds.map(({ from, to }) => {
      const stopped = own.findLast((step) => step.to === 'sluice' && step.at <= from)
      const ending = to === null ? undefined : own.find((step) => step.at >= to)
      const isBeyond = from > (steps.at(-1)?.at ?? 0) && !stopped
      const isBefore = to !== null && to < (steps[0]?.at ?? 0)
      return isBeyond || isBefore
        ? []
        : { call, on: 'sluice' as const, first: place(stopped?.id ?? 0), last: place(ending?.id ?? null) }
    })
    const answerer: Requester = call.requester === 'server' ? 'client' : 'server'
    // A request that stopped at Sluice reaches the server later, or never.
    const wasStopped = own.some((step) => step.id === call.id && step.to === 'sluice')
    const arrival = wasStopped ? own.find((step) => step.to === answerer)?.id : call.id
    const answer = own.findLast((step) => step.kind === 'response' && step.from === answerer)
    const end = answer?.to === 'sluice' && answer.round === call.rounds ? answer.id : call.lastFrame
    const work =
      arrival === undefined ? [] : [{ call, on: answerer, first: place(arrival), last: place(end) }]
    return [...holds.flat(), ...work]
  })

  const laneEnds: Record<Requester, number[]> = { client: [], sluice: [], server: [] }
  return bars
    .filter(({ first, last }) => first < last)
    .toSorted((a, b) => a.first - b.first || a.call.id - b.call.id)
    .map((bar) => {
      const ends = laneEnds[bar.on]
      const free = ends.findIndex((end) => end < bar.first)
      const lane = free >= 0 ? free : Math.min(ends.length, LANES - 1)
      ends[lane] = Math.max(bar.last, ends[lane] ?? 0)
      return { ...bar, lane }
    })
}
