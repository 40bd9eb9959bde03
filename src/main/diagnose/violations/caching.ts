import { isObject } from '../../../shared/json-text.ts'
import { resultOf } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { error, MODERN } from './violation.ts'

const FIELDS = error(
  'cache-fields-invalid',
  MODERN,
  'A result lacks a valid ttlMs or cacheScope',
  'Add both. "ttlMs": 0 with "cacheScope": "private" is always safe.',
)
const SCOPE = error(
  'cache-scope-differs',
  MODERN,
  'The pages of one list differ in cacheScope',
  'Give every page of a list the same cacheScope.',
)

const CACHEABLE = new Set([
  'server/discover',
  'tools/list',
  'prompts/list',
  'resources/list',
  'resources/templates/list',
  'resources/read',
])

export const caching: Family = (talk) => {
  /** By method and cursor: the scope of the page before. */
  const scopes = new Recent<string, string>(100)
  return {
    response({ side, message, asked }) {
      if (!talk.isModern || !asked || !CACHEABLE.has(asked.request.method) || !isObject(message.value.result))
        return
      const { method, params } = asked.request
      const { resultType = 'complete', ttlMs, cacheScope, nextCursor } = resultOf(message)
      // The outcome of a later round is never cached.
      if (resultType !== 'complete' || 'inputResponses' in params || 'requestState' in params) return
      const hasScope = cacheScope === 'public' || cacheScope === 'private'
      const lacks = [
        ...(Number.isInteger(ttlMs) && Number(ttlMs) >= 0 ? [] : ['an integer ttlMs of 0 or more']),
        ...(hasScope ? [] : ['a cacheScope of "public" or "private"']),
      ]
      if (lacks.length > 0)
        talk.report(
          FIELDS,
          side,
          `The result of ${method} lacks ${lacks.join(' and ')}. The SDK client rejects it.`,
          { subject: method },
        )
      if (!hasScope) return
      const before = typeof params.cursor === 'string' ? scopes.get(keyOf(method + params.cursor)) : undefined
      if (before && before !== cacheScope)
        talk.report(
          SCOPE,
          side,
          `This page of ${method} is ${cacheScope}, and the one before was ${before}. A shared cache may show part of a private list to others.`,
          { subject: method },
        )
      if (typeof nextCursor === 'string') scopes.set(keyOf(method + nextCursor), cacheScope)
    },
  }
}
