// Reads a server's replies. A reading does no I/O: it yields the side whose next packet it needs.
import type { MysqlError, MysqlResponse, MysqlResult } from '../../../shared/outgoing/mysql.ts'
import type { Side } from '../relay.ts'
import { CAN, MARIADB_CAN, MARK, STATUS } from './codes.ts'
import { columnFrom, readField, type Field } from './columns.ts'
import { readEnding, readError, type Ending } from './endings.ts'
import type { Terms } from './handshake.ts'
import type { Statement } from './session.ts'
import { readRow } from './values.ts'
import { LARGEST_PART, Reader, textOf, type Packet } from './wire.ts'

export type Reading<Outcome> = Generator<Side, Outcome, Packet>

const MOST_COLUMNS = 0xffff
/** What a value is taken to cost beside its bytes, so that millions of empty ones fill the room too. */
const CELL_BYTES = 4

export const isError = ({ payload }: Packet): boolean => payload[0] === MARK.error
/** A row can begin with the same byte, but only a huge one. */
const isEnd = ({ payload, size }: Packet) => payload[0] === MARK.end && size < LARGEST_PART
/** MariaDB reports progress as an error with the highest number. */
const isProgress = (packet: Packet) =>
  isError(packet) && packet.payload[1] === 0xff && packet.payload[2] === 0xff

export function* nextReply(): Reading<Packet> {
  for (;;) {
    const packet = yield 'server'
    if (!isProgress(packet)) return packet
  }
}

/** Skips the rounds of a login, whatever its plugin. Gives its error, if it fails. */
export function* readVerdict(onRound?: (payload: Buffer) => void): Reading<MysqlError | undefined> {
  for (;;) {
    const packet = yield 'server'
    if (isError(packet)) return readError(packet.payload)
    if (packet.payload[0] === MARK.ok) return undefined
    onRound?.(packet.payload)
  }
}

export function* skipList(): Reading<void> {
  for (;;) {
    const packet = yield* nextReply()
    if (isError(packet) || isEnd(packet)) return
  }
}

function* readFields(count: number, terms: Terms): Reading<Field[]> {
  const fields: Field[] = []
  while (fields.length < count) fields.push(readField((yield 'server').payload, terms))
  return fields
}

export interface Prepared {
  id: number
  parameterCount: number
  fields: Field[]
}

export function* readPrepared(terms: Terms): Reading<Prepared | MysqlError> {
  const packet = yield* nextReply()
  if (isError(packet)) return readError(packet.payload)
  const reader = new Reader(packet.payload, 1)
  const [id, fieldCount, parameterCount] = [reader.int(4), reader.int(2), reader.int(2)]
  const isDescribed = !(terms.can & CAN.omitColumns) || packet.payload[12] !== 0
  const lists: Field[][] = []
  for (const count of isDescribed ? [parameterCount, fieldCount] : []) {
    lists.push(yield* readFields(count, terms))
    if (count > 0 && !(terms.can & CAN.omitEof)) yield 'server'
  }
  return { id, parameterCount, fields: lists[1] ?? [] }
}

/** The response to one query or execution, which with a cursor goes on over later commands. */
export class ResponseReader {
  /** More rows can be fetched. */
  hasCursor = false
  readonly #terms: Terms
  readonly #room: number
  readonly #database: string | undefined
  readonly #statement: Statement | undefined
  readonly #results: MysqlResult[] = []
  #error: MysqlError | undefined
  #bytes = 0
  #result: MysqlResult = {}
  #fields: Field[] = []
  #rowCount = 0

  /** Keeps `room` bytes. The rows of a `statement` are binary. */
  constructor(terms: Terms, room: number, database?: string, statement?: Statement) {
    this.#terms = terms
    this.#room = room
    this.#database = database
    this.#statement = statement
  }

  get response(): MysqlResponse {
    return {
      ...(this.#results.length > 0 && { results: this.#results }),
      ...(this.#error && { error: this.#error }),
      ...(this.#bytes > this.#room && { cutFromBytes: this.#bytes }),
    }
  }

  *read(): Reading<void> {
    for (;;) {
      const status = yield* this.#readResult()
      if (!(status & STATUS.moreResults)) return
    }
  }

  /** Gives the status after the rows. */
  *readRows(): Reading<number> {
    for (;;) {
      const packet = yield* nextReply()
      if (isError(packet)) return this.#fail(packet)
      if (isEnd(packet)) return this.#end(readEnding(packet.payload, this.#terms))
      this.#rowCount++
      if (this.#hasRoomFor(packet.size + CELL_BYTES * this.#fields.length))
        this.#result.rows?.push(readRow(packet.payload, this.#fields, this.#statement !== undefined))
      else this.#result.cutFromRows = this.#rowCount
    }
  }

  *#readResult(): Reading<number> {
    let packet = yield* nextReply()
    const result: MysqlResult = {}
    if (packet.payload[0] === MARK.localFile) {
      result.localFile = textOf(packet.payload.subarray(1))
      while ((yield 'client').size > 0);
      packet = yield* nextReply()
    }
    if (isError(packet)) return this.#fail(packet)
    this.#result = result
    if (this.#hasRoomFor(packet.size)) this.#results.push(result)
    if (packet.payload[0] === MARK.ok || isEnd(packet))
      return this.#end(readEnding(packet.payload, this.#terms))
    yield* this.#readColumns(new Reader(packet.payload))
    if (this.#terms.can & CAN.omitEof) return yield* this.readRows()
    const ending = readEnding((yield 'server').payload, this.#terms)
    if (ending.status & STATUS.cursorExists) return this.#end(ending)
    const status = yield* this.readRows()
    if (result.isUnfinished) Object.assign(result, ending.summary)
    return status
  }

  *#readColumns(head: Reader): Reading<void> {
    const terms = this.#terms
    const count = head.count()
    if (count > MOST_COLUMNS) throw new Error('a result has too many columns')
    const mayOmit = terms.can & CAN.omitColumns || terms.mariadbCan & MARIADB_CAN.cacheColumns
    const areOmitted = mayOmit && head.nextByte === 0
    this.#fields = areOmitted ? (this.#statement?.fields ?? []) : yield* readFields(count, terms)
    if (this.#fields.length !== count) throw new Error('a result came without the definitions of its columns')
    if (this.#statement) this.#statement.fields = this.#fields
    const columns = this.#fields.map((field) => columnFrom(field, terms, this.#database))
    this.#bytes += JSON.stringify(columns).length
    this.#rowCount = 0
    Object.assign(this.#result, { columns, rows: [], isUnfinished: true })
  }

  #hasRoomFor(bytes: number): boolean {
    return (this.#bytes += bytes) <= this.#room
  }

  #end({ status, summary }: Ending): number {
    this.hasCursor = (status & (STATUS.cursorExists | STATUS.lastRowSent)) === STATUS.cursorExists
    if (!this.hasCursor) delete this.#result.isUnfinished
    Object.assign(this.#result, summary)
    return status
  }

  #fail(packet: Packet): number {
    this.#error = readError(packet.payload)
    this.hasCursor = false
    return 0
  }
}
