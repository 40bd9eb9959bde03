import { useState } from 'react'
import type { CallRow } from '../../../shared/model.ts'

interface Keyed {
  calls: CallRow[]
  keys: number[]
}

function rekeyed(before: Keyed, calls: CallRow[]): Keyed {
  const known = new Map(before.calls.map(({ id }, index) => [id, before.keys[index]]))
  const isJump = !calls.some(({ id }) => known.has(id))
  let last = Math.max(0, ...before.keys)
  return {
    calls,
    keys: calls.map(({ id }, index) => (isJump ? before.keys[index] : known.get(id)) ?? ++last),
  }
}

/** A row keeps its key while it is on screen. When all rows change at once, the new ones take over the old elements. */
export function useRowKeys(calls: CallRow[]): number[] {
  const [keyed, setKeyed] = useState<Keyed>({ calls: [], keys: [] })
  if (keyed.calls === calls) return keyed.keys
  const next = rekeyed(keyed, calls)
  setKeyed(next)
  return next.keys
}
