// What a client asks for, with the names of its prepared statements resolved. Recording and replay both read it here,
// so they agree on what a call is: a simple query, a Bind, or a Parse or Describe that stands alone.
import type { PostgresColumn, PostgresRequest } from '../../../shared/outgoing/postgres.ts'
import { plainSql } from '../sql-tokens.ts'
import { cellFrom, isBinaryAt } from './cells.ts'
import { typeNamed } from './types.ts'
import { Reader, type Message } from './wire.ts'

const KEPT_OF_CUT_SQL = 1000

export interface Statement {
  sql: string
  cutFrom?: number
  /** As the client declared them, and then as the server described them. */
  parameterTypes: (string | undefined)[]
  columns?: PostgresColumn[]
  /** Its Parse, after the name. One that was prepared in SQL has none. */
  definition?: Buffer
}

interface Prepare {
  kind: 'prepare'
  statement: Statement
  parses: boolean
  describes: boolean
}

interface Bind {
  kind: 'bind'
  statement: Statement
  parses: boolean
  portal: string
  values: (Buffer | null)[]
  valueFormats: number[]
  resultFormats: number[]
  /** The message after its two names. */
  binding: Buffer
}

/** `source` is the last message of the step. */
export type Step = { source: Message } & (
  | Prepare
  | Bind
  | { kind: 'query'; statement: Statement }
  | { kind: 'describe'; portal: string }
  | { kind: 'execute'; portal: string; limit: number }
  | { kind: 'close'; portal?: string }
  | { kind: 'copyEnd'; failure?: string }
  | { kind: 'sync' | 'flush' | 'copyData' | 'function' | 'login' | 'end' }
)
export type StepOf<Kind extends Step['kind']> = Extract<Step, { kind: Kind }>

const BARE = {
  S: 'sync',
  H: 'flush',
  d: 'copyData',
  c: 'copyEnd',
  F: 'function',
  p: 'login',
  X: 'end',
} as const
const DEALLOCATES = /^\s*(?:discard\s+all|deallocate\s+(?:prepare\s+)?(?:all\b|"?(\w+)))/i

/** Such as a pool's ping. It is no call. */
export const isEmpty = ({ sql }: Statement): boolean =>
  !/^\s*\w/.test(sql) && plainSql(sql, 'postgres') === ''

/** For describing a cursor that was declared in SQL. */
export const cursorRequest = (name: string): PostgresRequest => ({
  sql: `FETCH FROM "${name}"`,
  prepare: true,
})

export function requestOf(step: StepOf<'query' | 'prepare' | 'bind'>): PostgresRequest {
  const { sql, parameterTypes, cutFrom = step.source.cutFrom } = step.statement
  if (cutFrom) return { sql: sql.slice(0, KEPT_OF_CUT_SQL), cutFromBytes: cutFrom }
  if (step.kind === 'prepare') return { sql, prepare: true }
  if (step.kind === 'query' || step.values.length === 0) return { sql }
  const parameters = step.values.map((value, index) =>
    cellFrom(value, isBinaryAt(step.valueFormats, index) ? parameterTypes[index] : undefined),
  )
  return { sql, parameters }
}

function statementFrom(bytes: Buffer, { type, cutFrom }: Message): Statement {
  if (cutFrom)
    return {
      sql: bytes.toString('utf8', 0, KEPT_OF_CUT_SQL).replace(/\0.*/s, ''),
      cutFrom,
      parameterTypes: [],
    }
  const reader = new Reader(bytes)
  const sql = reader.text()
  if (type === 'Q') return { sql, parameterTypes: [] }
  const parameterTypes = reader.list(reader.oid).map((oid) => (oid === 0 ? undefined : typeNamed(oid)))
  // A copy, or the statement would hold on to the whole chunk that it came in.
  return { sql, parameterTypes, definition: Buffer.from(bytes) }
}

export class StepReader {
  readonly #statements = new Map<string, Statement>()
  #parse: (Prepare & { source: Message }) | undefined

  /** Whether a Parse waits for the next message, which tells what it is part of. */
  get isHolding(): boolean {
    return this.#parse !== undefined
  }

  read(source: Message): Step[] {
    const parse = this.#parse
    this.#parse = undefined
    const step = this.#stepOf(source)
    if (!parse) return step ? [step] : []
    const isJoined = (step?.kind === 'bind' || step?.kind === 'prepare') && step.statement === parse.statement
    return isJoined ? [{ ...step, parses: true }] : step ? [parse, step] : [parse]
  }

  #named(name: string): Statement {
    return this.#statements.get(name) ?? { sql: `EXECUTE "${name}"`, parameterTypes: [] }
  }

  #forgetAfter({ sql }: Statement): void {
    const match = DEALLOCATES.exec(sql)
    if (match?.[1]) this.#statements.delete(match[1])
    else if (match) this.#statements.clear()
  }

  #stepOf(source: Message): Step | undefined {
    const reader = new Reader(source.body)
    switch (source.type) {
      case 'Q': {
        const statement = statementFrom(source.body, source)
        this.#forgetAfter(statement)
        return { kind: 'query', statement, source }
      }
      case 'P': {
        const [name, statement] = [reader.text(), statementFrom(reader.rest(), source)]
        this.#statements.set(name, statement)
        this.#parse = { kind: 'prepare', statement, parses: true, describes: false, source }
        return undefined
      }
      case 'B': {
        const [portal, statement, binding] = [reader.text(), this.#named(reader.text()), reader.rest()]
        const rest = new Reader(source.cutFrom ? Buffer.alloc(6) : binding)
        const [valueFormats, values, resultFormats] = [
          rest.list(rest.int16),
          rest.list(rest.value),
          rest.list(rest.int16),
        ]
        this.#forgetAfter(statement)
        return {
          kind: 'bind',
          statement,
          parses: false,
          portal,
          values,
          valueFormats,
          resultFormats,
          binding,
          source,
        }
      }
      case 'D':
        if (reader.letter() === 'P') return { kind: 'describe', portal: reader.text(), source }
        return {
          kind: 'prepare',
          statement: this.#named(reader.text()),
          parses: false,
          describes: true,
          source,
        }
      case 'E':
        return { kind: 'execute', portal: reader.text(), limit: reader.int32(), source }
      case 'C':
        if (reader.letter() === 'P') return { kind: 'close', portal: reader.text(), source }
        this.#statements.delete(reader.text())
        return { kind: 'close', source }
      case 'f':
        return { kind: 'copyEnd', failure: reader.text(), source }
      default:
        if (source.type in BARE) return { kind: BARE[source.type as keyof typeof BARE], source }
        throw new Error(`the client sent a message of the unknown type "${source.type}"`)
    }
  }
}
