// The requests of a replay, which stay text so that numbers keep their digits.
import type { Key } from '../../shared/diff/paths.ts'
import { withoutFields } from '../../shared/json-fields.ts'
import { canonical, membersOf, textAt, type Span } from '../../shared/json-text.ts'
import { setAt } from '../protocol/edit.ts'

const DEEPEST = 64

export const withValue = (text: string, path: string[], json: string): string =>
  setAt(Buffer.from(text), path, json).toString()

export const requestText = (method: string, params: string): string =>
  `{"jsonrpc":"2.0","id":"replay","method":${JSON.stringify(method)},"params":${params}}`

export const paramsOf = (message: string): string => textAt(message, ['params']) ?? '{}'

/** Equal for two requests that ask the same. */
export const questionOf = (request: string): string => canonical(withoutFields(paramsOf(request), '_meta'))

/** The innermost value around a position. */
export function valueAround(text: string, at: number): Span & { path: Key[] } {
  const found = { start: 0, end: text.length, path: [] as Key[] }
  while (found.path.length < DEEPEST) {
    const member = membersOf(text, found.start).find(({ start, end }) => start <= at && at < end)
    if (!member) break
    Object.assign(found, { start: member.start, end: member.end, path: [...found.path, member.key] })
  }
  return found
}

export const inString = (value: string): string => JSON.stringify(value).slice(1, -1)
