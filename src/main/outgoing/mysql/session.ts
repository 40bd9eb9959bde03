// Reads a client's commands, and holds what they depend on: the database and the prepared statements.
import type { MysqlRequest } from '../../../shared/outgoing/mysql.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import { CAN, COMMAND } from './codes.ts'
import type { Field } from './columns.ts'
import { readChangeOfUser, type Login, type Terms } from './handshake.ts'
import { readAttributes, readBatch, readExecution, type Bindings, type Execution } from './parameters.ts'
import { databaseChosenBy } from './sql-text.ts'
import { LARGEST_PACKET, Reader, textOf, type Packet } from './wire.ts'

/** MariaDB's name for the statement that was prepared last. */
const LATEST = 0xffff_ffff
const CUT_SQL_BYTES = 2000
/** Refresh, shutdown, statistics, kill and debug. */
const ANSWERED_IN_ONE_PACKET = new Set([0x07, 0x08, 0x09, 0x0c, 0x0d])

export interface Statement extends Bindings {
  id: number
  /** Its SQL, and whether that is cut. */
  request: MysqlRequest
  /** As the server last described them. */
  fields: Field[]
}

export type Command =
  | { kind: 'query' | 'prepare'; request: MysqlRequest }
  | { kind: 'execute'; request: MysqlRequest; statement: Statement; execution: Execution }
  | { kind: 'fetch'; statement: Statement; rowCount: number }
  | { kind: 'close' | 'resetStatement'; statement: Statement }
  | { kind: 'changeUser'; login: Login }
  | { kind: 'quit' | 'ping' | 'reset' | 'setOption' | 'fieldList' | 'unanswered' | 'unknownStatement' }
  | { kind: 'administration' | 'unknown' }

const PLAIN = new Map(
  (['quit', 'ping', 'reset', 'setOption', 'fieldList'] as const).map((kind) => [COMMAND[kind], kind]),
)

export class Session {
  terms: Terms
  database: string | undefined
  readonly #statements = new Map<number, Statement>()
  readonly #mostKept: number
  #latest = 0

  /** Of a statement's long data, `mostKept` bytes are held. */
  constructor(login: Login, mostKept: number) {
    this.terms = login.terms
    this.database = login.database
    this.#mostKept = mostKept
  }

  /** After a reset, or with the `login` of another user. */
  restart(login?: Login): void {
    this.#statements.clear()
    if (!login) return
    this.terms = login.terms
    this.database = login.database
  }

  prepared(id: number, request: MysqlRequest, parameterCount: number, fields: Field[]): Statement {
    const statement = { id, request, parameterCount, fields, longData: [], longBytes: 0 }
    this.#statements.set(id, statement)
    this.#latest = id
    return statement
  }

  succeeded({ sql }: MysqlRequest): void {
    this.database = databaseChosenBy(sql) ?? this.database
  }

  read(packet: Packet): Command {
    const { payload, size } = packet
    const reader = new Reader(payload)
    const code = reader.int(1)
    switch (code) {
      case COMMAND.query: {
        const attributes = this.terms.can & CAN.queryAttributes ? readAttributes(reader) : undefined
        return { kind: 'query', request: this.#request(sqlOf(reader, size), size, { attributes }) }
      }
      case COMMAND.initDatabase: {
        const name = sqlOf(reader, size).replaceAll('`', '``')
        return { kind: 'query', request: this.#request(`USE \`${name}\``, size) }
      }
      case COMMAND.prepare:
        this.#latest = 0
        return { kind: 'prepare', request: this.#request(sqlOf(reader, size), size) }
      case COMMAND.changeUser:
        return { kind: 'changeUser', login: readChangeOfUser(payload, this.terms) }
      case COMMAND.execute:
      case COMMAND.bulkExecute:
      case COMMAND.longData:
      case COMMAND.fetch:
      case COMMAND.resetStatement:
      case COMMAND.close:
        return this.#readAboutStatement(code, reader, packet)
      default:
        return { kind: PLAIN.get(code) ?? (ANSWERED_IN_ONE_PACKET.has(code) ? 'administration' : 'unknown') }
    }
  }

  #readAboutStatement(code: number, reader: Reader, { payload, size }: Packet): Command {
    const id = reader.int(4)
    const statement = this.#statements.get(id === LATEST ? this.#latest : id)
    if (!statement)
      return { kind: code === COMMAND.close || code === COMMAND.longData ? 'unanswered' : 'unknownStatement' }
    if (code === COMMAND.fetch) return { kind: 'fetch', statement, rowCount: reader.int(4) }
    if (code === COMMAND.close) {
      this.#statements.delete(statement.id)
      return { kind: 'close', statement }
    }
    if (code === COMMAND.longData) {
      statement.longBytes += size
      if (statement.longBytes > LARGEST_PACKET)
        throw new Error('the long data of a statement is larger than 1 GB')
      if (statement.longBytes <= this.#mostKept) statement.longData.push(payload)
      return { kind: 'unanswered' }
    }
    const whole = size + statement.longBytes + (statement.request.cutFromBytes ?? 0)
    const read = code === COMMAND.execute ? readExecution : readBatch
    const execution =
      code === COMMAND.resetStatement
        ? undefined
        : read(payload, statement, this.terms, whole <= MOST_KEPT_BYTES)
    Object.assign(statement, { longData: [], longBytes: 0 })
    if (!execution) return { kind: 'resetStatement', statement }
    return {
      kind: 'execute',
      statement,
      execution,
      request: this.#request(statement.request.sql, whole, execution.values),
    }
  }

  #request(sql: string, size: number, values: Execution['values'] = {}): MysqlRequest {
    const { parameters, batchRows, attributes } = values
    return {
      sql,
      ...(parameters?.length && { parameters }),
      ...(this.database && { database: this.database }),
      ...(batchRows && { batchRows }),
      ...(attributes && { attributes }),
      ...(size > MOST_KEPT_BYTES && { cutFromBytes: size }),
    }
  }
}

function sqlOf(reader: Reader, size: number): string {
  return size > MOST_KEPT_BYTES ? reader.rest().toString('utf8', 0, CUT_SQL_BYTES) : textOf(reader.rest())
}
