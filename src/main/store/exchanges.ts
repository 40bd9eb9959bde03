// The HTTP requests behind calls.
import { STATUS_CODES } from 'node:http'
import type { HeaderList, HttpExchange } from '../../shared/model.ts'
import type { HttpEvent } from '../journal/record.ts'
import type { Database } from './database.ts'
import { fromJson } from './rows.ts'

interface StoredExchange {
  number: number
  frame: number
  call: number | null
  at: number
  method: string
  url: string
  request_headers: string
  status: number | null
  response_headers: string | null
  first_byte_ms: number | null
  duration_ms: number | null
  events: string
  event_count: number
  error: string | null
}

export interface ExchangePlace {
  session: number
  at: number
  /** The last frame before it, with which it is deleted. */
  frame: number
}

export function beginExchange(
  db: Database,
  { session, at, frame }: ExchangePlace,
  { exchange, method, url, headers }: Extract<HttpEvent, { type: 'http-request' }>,
  calls: number[],
): void {
  for (const call of calls.length > 0 ? calls : [null]) {
    db.run(
      'INSERT INTO exchanges (session, number, frame, call, at, method, url, request_headers) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
      session,
      exchange,
      frame,
      call,
      at,
      method,
      url,
      JSON.stringify(headers),
    )
  }
}

/** Puts the exchanges under way on a clock that has jumped, so that they keep their lengths. */
export function shiftExchanges(db: Database, session: number, byMs: number): void {
  db.run(
    `UPDATE exchanges SET at = at + ?, events = (
       SELECT json_group_array(json_set(value, '$.at', value ->> 'at' + ?)) FROM json_each(events)
     ) WHERE session = ? AND duration_ms IS NULL`,
    byMs,
    byMs,
    session,
  )
}

/** Gives a line for the session's log if the exchange belongs to no call and is more than a plain "accepted". */
export function continueExchange(
  db: Database,
  { session, at }: ExchangePlace,
  event: Exclude<HttpEvent, { type: 'http-request' }>,
): string | undefined {
  const update = (assignments: string, ...values: (string | number | null)[]) =>
    db.all<Pick<StoredExchange, 'call' | 'method' | 'url'>>(
      `UPDATE exchanges SET ${assignments} WHERE session = ? AND number = ? RETURNING call, method, url`,
      ...values,
      session,
      event.exchange,
    )[0]
  const line = (stored: ReturnType<typeof update>, outcome: string | false | undefined) =>
    stored?.call === null && outcome ? `${stored.method} ${stored.url}: ${outcome}` : undefined

  switch (event.type) {
    case 'http-response': {
      const { status, headers } = event
      const stored = update(
        'status = ?, response_headers = ?, first_byte_ms = max(0, ? - at)',
        status,
        JSON.stringify(headers),
        at,
      )
      return line(stored, status !== 202 && `${status} ${STATUS_CODES[status] ?? ''}`.trim())
    }
    case 'http-event': {
      const { name = null, id = null, retry = null, bytes } = event
      const listed = JSON.stringify({ at, name, id, retry, bytes })
      update("events = json_insert(events, '$[#]', json(?)), event_count = event_count + 1", listed)
      return undefined
    }
    case 'http-end': {
      const { events, error = null } = event
      return line(
        update('duration_ms = max(0, ? - at), event_count = ?, error = ?', at, events, error),
        event.error,
      )
    }
  }
}

const toExchange = (stored: StoredExchange): HttpExchange => ({
  startedAt: stored.at,
  method: stored.method,
  url: stored.url,
  requestHeaders: fromJson<HeaderList>(stored.request_headers) ?? [],
  status: stored.status,
  responseHeaders: fromJson<HeaderList>(stored.response_headers) ?? [],
  firstByteMs: stored.first_byte_ms,
  durationMs: stored.duration_ms,
  events: fromJson<HttpExchange['events']>(stored.events) ?? [],
  eventCount: stored.event_count,
  error: stored.error,
})

export const exchangesOfCall = (db: Database, call: number): HttpExchange[] =>
  db
    .all<StoredExchange>('SELECT * FROM exchanges WHERE call = ? ORDER BY number LIMIT 200', call)
    .map(toExchange)

export interface NumberedExchange extends HttpExchange {
  number: number
  /** The calls that it carried or resumed. */
  calls: number[]
  /** The frames with ids up to this came before it. */
  after: number
}

/** The exchanges numbered in `open`, and those beyond the number `after` that began by a certain frame. */
export function exchangesFrom(
  db: Database,
  session: number,
  { open, after, throughFrame }: { open: number[]; after: number; throughFrame: number },
): NumberedExchange[] {
  const select = 'SELECT * FROM exchanges INDEXED BY exchanges_by_number WHERE session = ? AND number'
  const rows = db.all<StoredExchange>(
    `${select} IN (SELECT value FROM json_each(?))`,
    session,
    JSON.stringify(open),
  )
  const nextFrame = db.number(
    'SELECT min(id) FROM frames WHERE session = ? AND id > ?',
    session,
    throughFrame,
  )
  for (const row of db
    .prepare(`${select} > ? ORDER BY number`)
    .iterate(session, after) as Iterable<StoredExchange>) {
    if (nextFrame > 0 && row.frame >= nextFrame) break
    rows.push(row)
  }
  const exchanges = new Map<number, NumberedExchange>()
  for (const row of rows) {
    const exchange = exchanges.get(row.number) ?? {
      ...toExchange(row),
      number: row.number,
      calls: [],
      after: row.frame,
    }
    exchanges.set(row.number, exchange)
    if (row.call !== null) exchange.calls.push(row.call)
  }
  return [...exchanges.values()]
}
