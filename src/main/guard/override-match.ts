// What the app and the proxies must agree on about an override.
import { createHash } from 'node:crypto'
import { canonical, membersOf, textAt } from '../../shared/json-text.ts'
import type { Override } from '../../shared/overrides.ts'
import type { Reservation } from '../state/state-store.ts'

/** These differ between calls that ask for the same. */
const INCIDENTAL = new Set<string | number>(['_meta', 'task', 'requestState', 'inputResponses'])
const COUNT_LIFE_MS = 90 * 86_400_000

/** Equal for requests with equal parameters, whatever their key order. */
export function argumentsHash(request: string): string {
  const params = textAt(request, ['params']) ?? '{}'
  const members = membersOf(params)
    .filter(({ key }) => !INCIDENTAL.has(key))
    .map(({ key, start, end }) => `${JSON.stringify(key)}:${canonical(params.slice(start, end))}`)
    .filter((member) => member !== '"arguments":{}')
  return createHash('sha256').update(members.toSorted().join()).digest('hex')
}

/** One hit, in the data folder's own state store. */
export const hitOf = ({ id, times }: Override): Reservation => ({
  key: `override:${id}`,
  amount: 1,
  limit: times ?? Number.MAX_SAFE_INTEGER,
  expiresAt: Date.now() + COUNT_LIFE_MS,
})
