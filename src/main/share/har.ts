// HAR 1.2: an entry for each HTTP exchange, and a made-up one for each request that had none. It has no place
// for a database's calls.
import { STATUS_CODES } from 'node:http'
import {
  headerOf,
  isOutgoing,
  type CallRow,
  type HeaderList,
  type SessionDetail,
} from '../../shared/model.ts'
import { callRow } from '../store/calls.ts'
import type { NumberedExchange } from '../store/exchanges.ts'
import type { RawFrame } from '../store/frames.ts'
import { VERSION } from '../system/version.ts'
import { outgoingEntryOf, type Content } from './har-outgoing.ts'
import type { Selection } from './selection.ts'
import { oneLine } from './trace.ts'

const JSON_TYPE: HeaderList = [['content-type', 'application/json']]

type Exchange = Omit<NumberedExchange, 'number' | 'calls' | 'after' | 'events' | 'eventCount'>
interface Round {
  request: RawFrame
  /** Notifications, then the answer that the requester got. */
  replies: RawFrame[]
}

function roundsOf(frames: RawFrame[]): Round[] {
  const rounds: Round[] = []
  for (const frame of frames) {
    const round = rounds.at(-1)
    if (frame.kind === 'request') rounds.push({ request: frame, replies: [] })
    else if (
      frame.kind === 'response' ||
      (frame.kind === 'notification' && frame.from !== round?.request.from)
    )
      round?.replies.push(frame)
  }
  return rounds
}

const answerIn = ({ replies }: Round) => replies.findLast(({ kind }) => kind === 'response')
const pairs = (list: Iterable<[string, string]>) => Array.from(list, ([name, value]) => ({ name, value }))

type Body = Content | string | undefined
const asContent = (body: Body) => (typeof body === 'string' ? { text: body } : body)
const sizeOf = (content: Content | undefined) => Buffer.byteLength(content?.text ?? '', content?.encoding)

function entryOf(exchange: Exchange, request: Body, response: Body, extra: object) {
  const [sent, received] = [asContent(request || undefined), asContent(response)]
  const { method, url, requestHeaders, responseHeaders, status, firstByteMs, durationMs, error } = exchange
  const wait = Math.max(0, firstByteMs ?? durationMs ?? 0)
  const receive = Math.max(0, (durationMs ?? 0) - wait)
  const common = { httpVersion: 'HTTP/1.1', cookies: [], headersSize: -1 }
  return {
    startedDateTime: new Date(exchange.startedAt).toISOString(),
    time: wait + receive,
    request: {
      method,
      url: url.replaceAll('[REDACTED]', '%5BREDACTED%5D'),
      ...common,
      headers: pairs(requestHeaders),
      queryString: pairs(new URLSearchParams(url.split('?')[1])),
      postData: sent && {
        mimeType: headerOf(requestHeaders, 'content-type') ?? 'application/json',
        text: sent.text,
        _encoding: sent.encoding,
      },
      bodySize: sent ? sizeOf(sent) : method === 'POST' ? -1 : 0,
    },
    response: {
      status: status ?? 0,
      statusText: STATUS_CODES[status ?? 0] ?? '',
      ...common,
      headers: pairs(responseHeaders),
      content: {
        size: sizeOf(received),
        mimeType: headerOf(responseHeaders, 'content-type') ?? 'x-unknown',
        ...received,
      },
      redirectURL: headerOf(responseHeaders, 'location') ?? '',
      bodySize: -1,
      _error: error ?? undefined,
    },
    cache: {},
    timings: { send: 0, wait, receive },
    ...extra,
  }
}

const factsOf = ({ requester, method, name, status, flags, note }: CallRow) => ({
  comment: note ?? undefined,
  _mcp: { requester, method, name, status, flags: flags.length > 0 ? flags : undefined },
})

function realEntry(selection: Selection, session: SessionDetail, given: NumberedExchange) {
  const exchange = selection.cleanExchange(given)
  if (exchange.url.startsWith('/'))
    exchange.url = new URL(exchange.url, session.listener ?? 'http://localhost').href
  const carried = given.calls.flatMap((id) => {
    const rounds = selection.has(id) ? roundsOf(selection.framesOf(id)) : []
    const round = rounds.findLast(({ request }) => request.id <= given.after) ?? rounds[0]
    return round ? { round, call: callRow(selection.db, id) } : []
  })
  const textsOf = (choose: (round: Round) => RawFrame | RawFrame[] | undefined) =>
    carried.flatMap(({ round, call }) =>
      [choose(round) ?? []].flat().map((frame) => selection.textOf(frame, call)),
    )
  const body = (texts: string[]) => (carried.length > 1 && texts.length > 0 ? `[${texts.join()}]` : texts[0])
  const status = exchange.status ?? 0
  // After a redirect or a challenge, the answer belongs to the next attempt.
  const isFinal = status > 0 && status !== 401 && (status < 300 || status >= 400)
  const isStream = headerOf(exchange.responseHeaders, 'content-type')?.includes('text/event-stream')
  const events = () =>
    textsOf(({ replies }) => replies).map((text) => `event: message\ndata: ${oneLine(text)}\n\n`)
  return entryOf(
    exchange,
    exchange.method === 'POST' ? body(textsOf(({ request }) => request)) : undefined,
    !isFinal ? undefined : isStream ? events().join('') : body(textsOf(answerIn)),
    carried[0] ? factsOf(selection.cleanCall(carried[0].call)) : {},
  )
}

function* madeUpEntries(selection: Selection, session: SessionDetail, given: CallRow) {
  const call = selection.cleanCall(given)
  const host =
    session.name
      .toLowerCase()
      .replaceAll(/[^a-z\d]+/g, '-')
      .replaceAll(/^-|-$/g, '') || 'server'
  const path = [...call.method.split('/'), ...(call.name ? [call.name] : [])]
  for (const round of roundsOf(selection.framesOf(call.id))) {
    const { request } = round
    const answer = answerIn(round)
    const exchange: Exchange = {
      startedAt: request.at,
      method: 'POST',
      // No such domain can exist, so a tool that repeats the request reaches nobody.
      url: `http://${host}.invalid/${path.map((part) => encodeURIComponent(Buffer.from(part).toString())).join('/')}`,
      requestHeaders: JSON_TYPE,
      status: answer ? 200 : null,
      responseHeaders: answer ? JSON_TYPE : [],
      firstByteMs: null,
      durationMs: answer ? answer.at - request.at : null,
      error: answer ? null : call.status,
    }
    const received = answer && selection.textOf(answer, given)
    yield entryOf(exchange, selection.textOf(request, given), received, {
      ...factsOf(call),
      _synthetic: true,
    })
  }
}

function* outgoingEntries(selection: Selection, call: CallRow) {
  const isWeb = call.method === 'http' || call.method === 'grpc'
  const outgoing = isWeb ? selection.outgoingOf(call) : undefined
  if (outgoing?.protocol !== 'http' && outgoing?.protocol !== 'grpc') {
    selection.leftOut++
    return
  }
  const { exchange, sent, received } = outgoingEntryOf(outgoing, call)
  const parent = selection.parentOf(call)
  yield entryOf(exchange, sent, received, {
    comment: (call.note && selection.redactor.text('your note', call.note)) ?? undefined,
    _outgoing: {
      protocol: outgoing.protocol,
      parent: parent && { ...factsOf(selection.cleanCall(parent))._mcp, basis: call.parent?.basis },
    },
  })
}

function* entriesOf(selection: Selection) {
  const { name, listener } = selection.session
  const session = {
    ...selection.session,
    ...selection.redactor.value("the session's details", { name, listener }),
  }
  for (const happening of selection.happenings()) {
    if ('exchange' in happening) yield realEntry(selection, session, happening.exchange)
    else if (happening.call?.id === happening.frame.id) {
      const hasExchange = selection.db.number('SELECT 1 FROM exchanges WHERE call = ?', happening.call.id)
      if (isOutgoing(happening.call)) yield* outgoingEntries(selection, happening.call)
      else if (!hasExchange) yield* madeUpEntries(selection, session, happening.call)
    }
  }
}

export function* harOf(selection: Selection): Generator<string> {
  yield `{"log":{"version":"1.2","creator":${JSON.stringify({ name: 'Sluice', version: VERSION })},"entries":[`
  let separator = '\n'
  for (const part of selection.parts)
    for (const entry of entriesOf(part)) {
      yield separator + JSON.stringify(entry)
      separator = ',\n'
    }
  yield '\n]}}\n'
}
