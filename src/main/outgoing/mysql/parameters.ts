// The values that come with a statement: its parameters, and MySQL's query attributes.
import type { MysqlRequest } from '../../../shared/outgoing/mysql.ts'
import type { Cell } from '../../../shared/outgoing/sql.ts'
import { bytesFrom } from '../bytes.ts'
import { CAN, UNSIGNED_COLUMN } from './codes.ts'
import type { Terms } from './handshake.ts'
import { hasBit, readValue, type Kind } from './values.ts'
import { int, joined, Reader } from './wire.ts'

const EXECUTE = { cursor: 0b111, hasCount: 1 << 3 }
const BATCH_HAS_TYPES = 1 << 7
/** What a batch may have in a value's place, from 1 up. */
const INDICATED = [null, 'DEFAULT', 'IGNORE']
/** The command's byte and the statement's id. */
export const STATEMENT_HEAD_BYTES = 5

type Slot = Kind & { name: string }

export interface Bindings {
  parameterCount: number
  /** A client sends the types once, and then only when they change. */
  types?: { slots: Slot[]; bytes: Buffer }
  /** The payloads that brought values ahead of the next execution. */
  longData: Buffer[]
  longBytes: number
}

export interface Execution {
  values: Pick<MysqlRequest, 'parameters' | 'attributes' | 'batchRows'>
  wantsCursor: boolean
  longData: Buffer[]
  /** The command for a server that has not seen the earlier ones, and so lacks the types. */
  withTypes(): Buffer
}

function readSlots(reader: Reader, count: number, areNamed: boolean): Slot[] {
  if (2 * count > reader.left) throw new Error('a packet ends too soon')
  return Array.from({ length: count }, () => ({
    type: reader.int(1),
    flags: reader.int(1) & 0x80 ? UNSIGNED_COLUMN : 0,
    decimals: 0,
    name: areNamed ? reader.text() : '',
  }))
}

function bind(payload: Buffer, reader: Reader, bindings: Bindings, count: number, areNamed: boolean): void {
  const start = reader.at
  const slots = readSlots(reader, count, areNamed)
  bindings.types = { slots, bytes: Buffer.from(payload.subarray(start, reader.at)) }
}

const named = (slots: Slot[], cells: Cell[]) =>
  slots.length > 0
    ? Object.fromEntries(slots.map(({ name }, index) => [name, cells[index] ?? null]))
    : undefined

/** Leaves the reader at the query's SQL. */
export function readAttributes(reader: Reader): MysqlRequest['attributes'] {
  const count = reader.count()
  reader.count()
  if (count === 0) return undefined
  const nulls = reader.bytes(Math.ceil(count / 8))
  reader.bytes(1)
  const slots = readSlots(reader, count, true)
  const cells = slots.map((slot, index) => (hasBit(nulls, index) ? null : readValue(reader, slot)))
  return named(slots, cells)
}

function longValues(payloads: Buffer[]): Map<number, Cell> {
  const pieces = new Map<number, Buffer[]>()
  for (const payload of payloads) {
    const reader = new Reader(payload, STATEMENT_HEAD_BYTES)
    const index = reader.int(2)
    const earlier = pieces.get(index) ?? []
    earlier.push(reader.rest())
    pieces.set(index, earlier)
  }
  return new Map([...pieces].map(([index, each]) => [index, bytesFrom(Buffer.concat(each))]))
}

export function readExecution(payload: Buffer, bindings: Bindings, terms: Terms, keeps: boolean): Execution {
  const { parameterCount, longData } = bindings
  const reader = new Reader(payload, STATEMENT_HEAD_BYTES)
  const flags = reader.int(1)
  reader.bytes(4)
  const areNamed = (terms.can & CAN.queryAttributes) !== 0
  const count = areNamed && (parameterCount > 0 || flags & EXECUTE.hasCount) ? reader.count() : parameterCount
  const execution = {
    values: {},
    wantsCursor: (flags & EXECUTE.cursor) !== 0,
    longData,
    withTypes: () => payload,
  }
  if (count === 0) return execution
  const nulls = reader.bytes(Math.ceil(count / 8))
  const head = payload.subarray(0, reader.at)
  if (reader.int(1)) bind(payload, reader, bindings, count, areNamed)
  if (!bindings.types) throw new Error('a statement was executed without the types of its parameters')
  const { slots, bytes } = bindings.types
  const tail = payload.subarray(reader.at)
  execution.withTypes = () => joined(head, 1, bytes, tail)
  if (!keeps) return execution
  const long = longValues(longData)
  const cells = slots
    .slice(0, count)
    .map((slot, index) => long.get(index) ?? (hasBit(nulls, index) ? null : readValue(reader, slot)))
  const attributes = named(slots.slice(parameterCount, count), cells.slice(parameterCount))
  return { ...execution, values: { parameters: cells.slice(0, parameterCount), attributes } }
}

/** MariaDB's execution of one statement with many rows of parameters. */
export function readBatch(payload: Buffer, bindings: Bindings, _terms: Terms, keeps: boolean): Execution {
  const reader = new Reader(payload, STATEMENT_HEAD_BYTES)
  const flags = reader.int(2)
  if (flags & BATCH_HAS_TYPES) bind(payload, reader, bindings, bindings.parameterCount, false)
  if (!bindings.types?.slots.length) throw new Error('a batch came without the types of its parameters')
  const { slots, bytes } = bindings.types
  const [head, tail] = [payload.subarray(0, STATEMENT_HEAD_BYTES), payload.subarray(reader.at)]
  const parameters: Cell[] = []
  while (keeps && reader.left > 0)
    for (const slot of slots) {
      const indicator = reader.int(1)
      parameters.push(indicator === 0 ? readValue(reader, slot) : (INDICATED[indicator - 1] ?? null))
    }
  return {
    values: { parameters, batchRows: parameters.length / slots.length },
    wantsCursor: false,
    longData: [],
    withTypes: () => joined(head, int(flags | BATCH_HAS_TYPES, 2), bytes, tail),
  }
}
