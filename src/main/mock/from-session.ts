// Makes a mock from a recorded session.
import { UserError } from '../../shared/errors.ts'
import { fieldsOf, stringAt, withFields } from '../../shared/json-fields.ts'
import { canonical, textAt } from '../../shared/json-text.ts'
import { META_KEYS } from '../protocol/message.ts'
import type { Database } from '../store/database.ts'
import { getSession } from '../store/sessions.ts'
import { transcriptsOf, type Transcript } from '../store/transcript.ts'
import { bareParams, outcomeOf } from '../protocol/eras.ts'
import { plainEntry, type Entry, type Mock, type Question } from './model.ts'

const OPENINGS = new Set(['initialize', 'server/discover'])
/** A mock answers these without an entry. */
const HOUSEKEEPING = new Set([
  'ping',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
  'subscriptions/listen',
])
const QUESTIONS = new Map([
  ['sampling/createMessage', 'sampling'],
  ['elicitation/create', 'elicitation'],
  ['roots/list', 'roots'],
])

const questionOf = (key: string, request: string): Question => ({
  key,
  method: stringAt(request, 'method') ?? '',
  params: withFields(textAt(request, ['params']), { _meta: undefined, task: undefined }),
})

function progressOf({ notifications }: Transcript): string[] {
  const steps: string[] = []
  let reached = -Infinity
  for (const { from, text } of notifications) {
    const value = Number(textAt(text, ['params', 'progress']))
    // Each round counts anew, and the mock reports in one.
    if (from !== 'server' || !(value > reached)) continue
    reached = value
    steps.push(withFields(textAt(text, ['params']), { progressToken: undefined, _meta: undefined }))
  }
  return steps
}

/** Undefined unless the server gave its last word, or the client gave up waiting for it. */
function entryOf(call: Transcript): Entry | undefined {
  const [first] = call.turns
  const last = call.turns.at(-1)?.response
  // A call that was cancelled while Sluice kept it waiting says nothing of the server.
  const hasHung = call.status === 'cancelled' && call.heldMs === 0 && !call.flags.includes('delayed')
  if (!first || (last ? stringAt(last, 'result', 'resultType') === 'input_required' : !hasHung))
    return undefined
  const asks = call.turns
    .slice(0, -1)
    .map(({ response }) =>
      [...fieldsOf(textAt(response ?? '', ['result', 'inputRequests']))].map(([key, text]) =>
        questionOf(key, text),
      ),
    )
  return {
    ...plainEntry(call.method, bareParams(first.request), last ? outcomeOf(last) : { never: true }),
    asks: asks.filter((round) => round.length > 0),
    progress: progressOf(call),
  }
}

/** The last of equal requests repeats anyway, so its copies would only make the file longer. */
function withoutFinalRepeats(entries: Entry[]): Entry[] {
  const groups = new Map<string, Entry[]>()
  for (const entry of entries) {
    const key = `${entry.method} ${canonical(entry.params)}`
    groups.set(key, groups.get(key) ?? [])
    groups.get(key)?.push(entry)
  }
  const answerOf = (entry: Entry | undefined) => JSON.stringify({ ...entry, params: undefined })
  for (const group of groups.values())
    while (group.length > 1 && answerOf(group.at(-1)) === answerOf(group.at(-2))) group.pop()
  const kept = new Set([...groups.values()].flat())
  return entries.filter((entry) => kept.has(entry))
}

/** `skipped` counts the calls that have no answer of the server's. */
export function mockOfSession(db: Database, session: string): { mock: Mock; skipped: number } {
  const { name } = getSession(db, session)
  const server: Mock['server'] = {}
  const entries = new Map<number, Entry>()
  let skipped = 0
  for (const call of transcriptsOf(db, { session, filter: '' })) {
    const { request, response } = call.turns[0] ?? { request: '', response: null }
    const result = fieldsOf(textAt(response ?? '', ['result']))
    if (call.requester === 'server') {
      const asks = call.parent && call.parent.basis !== 'uncertain' && entries.get(call.parent.id)?.asks
      const key = QUESTIONS.get(call.method)
      if (asks && key) asks.push([questionOf(key, request)])
      continue
    }
    server.info ??= fieldsOf(result.get('_meta')).get(META_KEYS.serverInfo)
    if (OPENINGS.has(call.method)) {
      server.info = result.get('serverInfo') ?? server.info
      server.capabilities = result.get('capabilities') ?? server.capabilities
      server.instructions = stringAt(response ?? '', 'result', 'instructions') ?? server.instructions
    } else if (!HOUSEKEEPING.has(call.method)) {
      const entry = entryOf(call)
      if (entry) entries.set(call.id, entry)
      else skipped++
    }
  }
  if (entries.size === 0 && server.info === undefined)
    throw new UserError('The server answered nothing in this session, so there is nothing to mock.')
  return {
    mock: { name, server, generates: false, entries: withoutFinalRepeats([...entries.values()]) },
    skipped,
  }
}
