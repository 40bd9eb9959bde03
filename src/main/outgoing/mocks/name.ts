// A name for a new mock, from what is in it.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { shownBytes } from '../../../shared/outgoing/labels.ts'

const MOST_PLACES = 3
const MOST_WORDS = 3
const SAYS_NOTHING = /^(?:www|api|v\d+|com|org|net|io|redacted|.*\d.*\d.*|\d*)$/i
const TAKES_NO_KEY = /^(?:echo|ping|eval\w*)$/i
const TABLE = /\b(?:from|into|update|table)\s+(?:\w+\.)?["`]?([a-z_]\w*)/i

/** The host or protocol, and then the endpoint, table or key. */
export function wordsOf(call: Exchange): [place: string, subject: string | undefined] {
  const telling = (words: string[]) => words.filter((word) => !SAYS_NOTHING.test(word))
  if (call.protocol === 'redis') {
    const [verb = '', key = ''] = (call.request.queued?.[0] ?? call.request.command)
      .slice(0, 2)
      .map(shownBytes)
    return ['redis', TAKES_NO_KEY.test(verb) ? undefined : telling(key.split(/\W/))[0]]
  }
  if (call.protocol === 'postgres' || call.protocol === 'mysql')
    return [call.protocol, TABLE.exec(call.request.sql)?.[1]]
  const [, host = '', path = ''] = /^\w+:\/\/(?:[^/@]*@)?([^/:?#]*)[^/]*([^?#]*)/.exec(call.request.url) ?? []
  const steps = telling(path.split('/').map((step) => step.replaceAll(/[[\]]/g, '')))
  return [
    telling(host.split(/\W/)).join('-') || call.protocol,
    call.protocol === 'grpc' ? steps.at(-1) : steps[0],
  ]
}

/** Such as `github-repos-postgres-users`. The calls must be without their secrets. */
export function derivedName(calls: Exchange[]): string {
  const places = new Map<string, Set<string>>()
  for (const [place, subject] of calls.map(wordsOf)) {
    const subjects = places.get(place) ?? new Set()
    places.set(place, subject ? subjects.add(subject) : subjects)
  }
  const most = Math.max(1, MOST_WORDS + 1 - places.size)
  const words = [...places]
    .slice(0, MOST_PLACES)
    .flatMap(([place, subjects]) => [place, ...[...subjects].slice(0, most)])
  return words.join('-').toLowerCase() || 'no-calls'
}
