// Which call of one session stands for which of another. No I/O.
import { commonOrder, gapsOf, pairAlike } from '../../shared/diff/align.ts'

export interface Pairable {
  /** Equal for the same requester, method and name. */
  subject: number
  /** Equal where the arguments are too. */
  meaning: number
  /** The start of the arguments. */
  summary: string
}

type Pair<Call> = [before: Call | undefined, after: Call | undefined]

function grouped<Call>(calls: Call[], keyOf: (call: Call) => number): Map<number, Call[]> {
  const groups = new Map<number, Call[]>()
  for (const call of calls) if (!groups.get(keyOf(call))?.push(call)) groups.set(keyOf(call), [call])
  return groups
}

const wordsOf = ({ summary }: Pairable) => summary.match(/[\p{L}\p{N}]+/gu) ?? []

function likeness(a: Pairable, b: Pairable): number {
  const known = new Set<string>(wordsOf(a))
  return wordsOf(b).filter((word) => known.has(word)).length
}

/** Every call once, in the later session's order, with each missing call where it used to be. Yields between steps. */
export function* pairCalls<Call extends Pairable>(
  before: Call[],
  after: Call[],
): Generator<undefined, Pair<Call>[]> {
  const partners = new Map<Call, Call>()
  const join = (a: Call | undefined, b: Call | undefined) => a && b && partners.set(a, b).set(b, a)
  const alone = (calls: Call[]) => calls.filter((call) => !partners.has(call))
  const bySubject = (calls: Call[]) => grouped(alone(calls), ({ subject }) => subject)
  const meanings = (calls: Call[]) => calls.map(({ meaning }) => meaning)

  const matches = commonOrder(meanings(before), meanings(after))
  yield
  for (const [i, j] of matches) join(before[i], after[j])
  yield

  // Calls made side by side come in any order.
  const moved = grouped(alone(before).toReversed(), ({ meaning }) => meaning)
  for (const call of alone(after)) join(moved.get(call.meaning)?.pop(), call)
  yield

  // Other arguments: the same tool between the same neighbours, or else its only call left on each side.
  for (const [left, right] of gapsOf(before, after, matches)) {
    const candidates = bySubject(right)
    for (const [subject, calls] of bySubject(left))
      for (const pair of pairAlike(calls, candidates.get(subject) ?? [], likeness)) {
        join(...pair)
        yield
      }
  }
  const remaining = bySubject(after)
  for (const [subject, calls] of bySubject(before))
    if (calls.length === 1 && remaining.get(subject)?.length === 1)
      join(calls[0], remaining.get(subject)?.[0])

  const missingAfter = new Map<Call | undefined, Pair<Call>[]>()
  let neighbour: Call | undefined
  for (const call of before) {
    if (partners.has(call)) neighbour = partners.get(call)
    else if (!missingAfter.get(neighbour)?.push([call, undefined]))
      missingAfter.set(neighbour, [[call, undefined]])
  }
  yield
  return (missingAfter.get(undefined) ?? []).concat(
    after.flatMap((call): Pair<Call>[] => [[partners.get(call), call], ...(missingAfter.get(call) ?? [])]),
  )
}
