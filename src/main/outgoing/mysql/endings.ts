// The packets that end a result: OK, EOF and ERR.
import type { MysqlError, MysqlResult, SessionChange } from '../../../shared/outgoing/mysql.ts'
import { bufferFrom, bytesFrom } from '../bytes.ts'
import { CAN, MARK, STATUS, statuses } from './codes.ts'
import type { Terms } from './handshake.ts'
import { bytesOf, count, counted, int, joined, NOTHING, Reader, textOf } from './wire.ts'

/** These follow from where a result stands and what it holds, so a file does not have them. */
const IMPLIED = STATUS.moreResults | STATUS.cursorExists | STATUS.lastRowSent | STATUS.sessionChanged
const LASTING = statuses.flagsOf('in_transaction autocommit no_backslash_escapes read_only ansi_quotes')
const CHANGE = { variable: 0, database: 1 }
const GENERAL_STATE = 'HY000'
const UNKNOWN_ERROR = 1105

export interface Ending {
  status: number
  /** Without its defaults. */
  summary: MysqlResult
}

function readChanges(reader: Reader): SessionChange[] {
  const changes: SessionChange[] = []
  while (reader.left > 0) {
    const [kind, data] = [reader.int(1), new Reader(reader.counted())]
    if (kind === CHANGE.variable) changes.push({ variable: data.text(), value: data.text() })
    else if (kind === CHANGE.database) changes.push({ database: data.text() })
    else changes.push({ kind, data: bytesFrom(data.rest()) })
  }
  return changes
}

function changeBytes(change: SessionChange): Buffer {
  if ('kind' in change) return joined(change.kind, counted(bufferFrom(change.data)))
  if ('database' in change) return joined(CHANGE.database, counted(counted(change.database)))
  return joined(CHANGE.variable, counted(joined(counted(change.variable), counted(change.value))))
}

/** Reads an OK or an EOF. */
export function readEnding(payload: Buffer, terms: Terms): Ending {
  const reader = new Reader(payload, 1)
  const summary: MysqlResult = {}
  let status: number, warnings: number
  if (payload[0] === MARK.end && !(terms.can & CAN.omitEof)) {
    warnings = reader.int(2)
    status = reader.int(2)
  } else {
    const [affectedRows, insertId] = [reader.count(), reader.bigCount()]
    if (affectedRows > 0) summary.affectedRows = affectedRows
    if (insertId > 0)
      summary.insertId = insertId > Number.MAX_SAFE_INTEGER ? String(insertId) : Number(insertId)
    status = reader.int(2)
    warnings = reader.int(2)
    const info = readInfo(reader, terms)
    if (info) summary.info = info
    if (reader.left > 0 && status & STATUS.sessionChanged)
      summary.sessionChanges = readChanges(new Reader(reader.counted()))
  }
  if (warnings > 0) summary.warnings = warnings
  if ((status & ~IMPLIED) !== STATUS.autocommit) summary.status = statuses.wordsOf(status & ~IMPLIED)
  return { status, summary }
}

/** MySQL and MariaDB always put its length first. Servers that follow the manual do so only with tracking. */
function readInfo(reader: Reader, terms: Terms): string {
  if (reader.left === 0) return ''
  return terms.can & CAN.trackSession || reader.nextByte === reader.left - 1
    ? reader.text()
    : textOf(reader.rest())
}

const statusOf = (result: MysqlResult): number => statuses.flagsOf(result.status ?? 'autocommit') & ~IMPLIED

/** What of a result's status stays with its connection. */
export const stateAfter = (result: MysqlResult): MysqlResult => ({
  status: statuses.wordsOf(statusOf(result) & LASTING),
})

/** `implied` are the flags to add to the result's own. */
export function okPayload(result: MysqlResult, terms: Terms, implied = 0, mark = MARK.ok): Buffer {
  const { affectedRows = 0, insertId = 0, warnings = 0, info = '' } = result
  const changes = terms.can & CAN.trackSession ? result.sessionChanges : undefined
  const status = statusOf(result) | implied | (changes ? STATUS.sessionChanged : 0)
  return joined(
    joined(mark, count(affectedRows), count(BigInt(insertId)), int(status, 2), int(warnings, 2)),
    info || changes ? counted(info) : NOTHING,
    changes ? counted(Buffer.concat(changes.map(changeBytes))) : NOTHING,
  )
}

/** What follows the last row. */
export const endPayload = (result: MysqlResult, terms: Terms, implied = 0): Buffer =>
  terms.can & CAN.omitEof
    ? okPayload(result, terms, implied, MARK.end)
    : joined(MARK.end, int(result.warnings ?? 0, 2), int(statusOf(result) | implied, 2))

export function readError(payload: Buffer): MysqlError {
  const reader = new Reader(payload, 1)
  const code = String(reader.int(2))
  const state = reader.nextByte === '#'.charCodeAt(0) ? reader.bytes(6).toString('latin1', 1) : GENERAL_STATE
  return { code, ...(state !== GENERAL_STATE && { state }), message: textOf(reader.rest()) }
}

export function errorPayload({ code, state = GENERAL_STATE, message }: MysqlError): Buffer {
  if (!/^\d+$/.test(code) || Number(code) >= 0xffff || !/^\w{5}$/.test(state))
    throw new Error('an error needs a number as its code, such as 1146, and five characters as its state')
  return joined(MARK.error, int(Number(code), 2), '#', state, bytesOf(message))
}

/** An error of Sluice's own. */
export const refusal = (message: string): Buffer => errorPayload({ code: String(UNKNOWN_ERROR), message })

/** In place of a greeting, where an error has no state. */
export const earlyRefusal = (message: string): Buffer => joined(MARK.error, int(UNKNOWN_ERROR, 2), message)
