// From an entry of a mock to the packets that a server would send. An entry that cannot be sent throws.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { MysqlResult } from '../../../shared/outgoing/mysql.ts'
import { CAN, MARK, STATUS } from './codes.ts'
import { fieldFrom, fieldPayload, type Field } from './columns.ts'
import { endPayload, errorPayload, okPayload, stateAfter } from './endings.ts'
import type { Terms } from './handshake.ts'
import type { Statement } from './session.ts'
import { rowPayload } from './values.ts'
import { count, int, joined } from './wire.ts'

export type Entry = Exchange<'mysql'>

/** What ends rows that were not read to their end. */
function earlyEnd({ response }: Entry): Buffer {
  if (!response?.error) throw new Error('the client wants more rows than it fetched when recorded')
  return errorPayload(response.error)
}

export function fieldsOf(
  { request }: Entry,
  { columns = [], rows = [] }: MysqlResult,
  terms: Terms,
): Field[] {
  if (columns.length === 0 && rows.length > 0) throw new Error('a result has rows but no columns')
  return columns.map((column) => fieldFrom(column, terms, request.database))
}

function described(fields: Field[], result: MysqlResult, terms: Terms, implied = 0): Buffer[] {
  const payloads = fields.map((field) => fieldPayload(field, terms))
  return fields.length === 0 || terms.can & CAN.omitEof
    ? payloads
    : [...payloads, endPayload(result, terms, implied)]
}

export function preparedPayloads(statement: Statement, state: MysqlResult, terms: Terms): Buffer[] {
  const { id, fields, parameterCount } = statement
  const parameters = Array<Field>(parameterCount).fill(fieldFrom({ name: '?', type: 'varbinary' }, terms))
  return [
    joined(MARK.ok, int(id, 4), int(fields.length, 2), int(parameterCount, 2), 0, int(0, 2)),
    ...described(parameters, state, terms),
    ...described(fields, state, terms),
  ]
}

export function responsePayloads(entry: Entry, terms: Terms, isBinary: boolean): Buffer[] {
  const { results = [], error } = entry.response ?? {}
  const payloads: Buffer[] = []
  for (const [index, result] of results.entries()) {
    const more = error || index < results.length - 1 ? STATUS.moreResults : 0
    const fields = fieldsOf(entry, result, terms)
    if (fields.length === 0) {
      payloads.push(okPayload(result, terms, more))
      continue
    }
    payloads.push(count(fields.length), ...described(fields, result, terms, result.isUnfinished ? 0 : more))
    for (const row of result.rows ?? []) payloads.push(rowPayload(row, fields, isBinary))
    if (result.isUnfinished) return [...payloads, earlyEnd(entry)]
    payloads.push(endPayload(result, terms, more))
  }
  if (error) payloads.push(errorPayload(error))
  return payloads.length > 0 ? payloads : [okPayload({}, terms)]
}

export interface Cursor {
  entry: Entry
  opening: Buffer[]
  fetch(rowCount: number): Buffer[]
}

/** As on a server, there is one only for a single result with columns. */
export function cursorOver(entry: Entry, terms: Terms): Cursor | undefined {
  const { results: [result, ...others] = [] } = entry.response ?? {}
  if (!result?.columns?.length || others.length > 0) return undefined
  const fields = fieldsOf(entry, result, terms)
  const rows = (result.rows ?? []).map((row) => rowPayload(row, fields, true))
  const pause = endPayload(stateAfter(result), terms, STATUS.cursorExists)
  const last = () =>
    result.isUnfinished ? earlyEnd(entry) : endPayload(stateAfter(result), terms, STATUS.lastRowSent)
  let sent = 0
  return {
    entry,
    opening: [
      count(fields.length),
      ...fields.map((field) => fieldPayload(field, terms)),
      endPayload(result, terms, STATUS.cursorExists),
    ],
    fetch(rowCount) {
      const batch = rows.slice(sent, (sent += rowCount))
      return [...batch, batch.length < rowCount ? last() : pause]
    },
  }
}
