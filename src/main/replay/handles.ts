// Values that only the old server knew: cursors, task ids, and ids of what a call made. Later calls get the new ones.
import { scalarText, textAt, tryParse } from '../../shared/json-text.ts'
import { objectOr, stringOr } from '../protocol/message.ts'
import { inString, paramsOf, withValue } from './text.ts'

/** Where an answer gives one, and the parameter that takes it. */
const OF_THE_PROTOCOL: [path: string[], parameter: string][] = [
  [['nextCursor'], 'cursor'],
  [['taskId'], 'taskId'],
  [['task', 'taskId'], 'taskId'],
]
const HANDLE_KEY = /(?:^|[_-])(?:id|uri|uuid|cursor|token|handle)$|[a-z](?:Id|ID|Uri|Cursor|Token|Handle)$/
/** A shorter value could be in a later call by chance. */
const SHORTEST = 8
const DEEPEST = 6

/** Lists are left out: an item at the same position may well be another thing. */
function* replaced(before: unknown, after: unknown, depth = 0): Generator<[string, string]> {
  for (const [key, old] of depth < DEEPEST ? Object.entries(objectOr(before)) : []) {
    const now = objectOr(after)[key]
    if (typeof old !== 'string' || typeof now !== 'string') yield* replaced(old, now, depth + 1)
    else if (old !== now && HANDLE_KEY.test(key) && Math.min(old.length, now.length) >= SHORTEST)
      yield [old, now]
  }
}

function contentsOf(response: string): unknown[] {
  const text = stringOr(tryParse(textAt(response, ['result', 'content', 0, 'text']) ?? ''))
  return [objectOr(tryParse(response)).result, text?.startsWith('{') ? tryParse(text) : undefined]
}

export class Handles {
  readonly #parameters = new Map<string, string>()
  readonly #values = new Map<string, string>()

  learn(request: string, before: string, after: string): void {
    if (before === after) return
    for (const [path, parameter] of OF_THE_PROTOCOL) {
      const [old, now] = [before, after].map((text) => tryParse(textAt(text, ['result', ...path]) ?? ''))
      if (typeof old === 'string' && typeof now === 'string') this.#parameters.set(`${parameter} ${old}`, now)
    }
    const later = contentsOf(after)
    for (const [index, earlier] of contentsOf(before).entries())
      for (const [old, now] of replaced(earlier, later[index]))
        if (!request.includes(inString(old)) && !after.includes(inString(old))) this.#values.set(old, now)
  }

  /** A recorded request, as the new server can understand it. */
  renewed(request: string): string {
    let text = request
    for (const [old, now] of this.#values)
      if (text.includes(JSON.stringify(old)))
        text = withValue(
          text,
          ['params'],
          paramsOf(text).replaceAll(JSON.stringify(old), () => JSON.stringify(now)),
        )
    for (const parameter of this.#parameters.size > 0 ? ['cursor', 'taskId'] : []) {
      const now = this.#parameters.get(
        `${parameter} ${scalarText(tryParse(textAt(request, ['params', parameter]) ?? ''))}`,
      )
      if (now !== undefined) text = withValue(text, ['params', parameter], JSON.stringify(now))
    }
    return text
  }

  /** A new answer that only repeats a new value has not changed for it. */
  asRecorded(response: string): string {
    let text = response
    for (const [old, now] of this.#values) text = text.replaceAll(inString(now), () => inString(old))
    return text
  }
}
