// A column's definition: on the wire, and in a mock file with its defaults left out.
import type { MysqlColumn } from '../../../shared/outgoing/mysql.ts'
import { BINARY_COLLATION, columnFlags, MARIADB_CAN } from './codes.ts'
import type { Terms } from './handshake.ts'
import { bytesOf, counted, int, joined, NOTHING, Reader } from './wire.ts'

export interface Field {
  name: string
  table: string
  originalName: string
  originalTable: string
  database: string
  type: number
  length: number
  decimals: number
  flags: number
  collation: number
  typeName: string
  format: string
}

export const TYPE = {
  tinyint: 1,
  smallint: 2,
  int: 3,
  float: 4,
  double: 5,
  null: 6,
  timestamp: 7,
  bigint: 8,
  mediumint: 9,
  date: 10,
  time: 11,
  datetime: 12,
  year: 13,
  bit: 16,
  vector: 242,
  json: 245,
  decimal: 246,
  tinyblob: 249,
  mediumblob: 250,
  longblob: 251,
  blob: 252,
  varbinary: 253,
  binary: 254,
  geometry: 255,
}

/** Most share a number with a binary type, and differ by their collation. */
const TEXT_TYPE = {
  enum: 247,
  set: 248,
  tinytext: 249,
  mediumtext: 250,
  longtext: 251,
  text: 252,
  varchar: 253,
  char: 254,
}

const CODES = new Map(Object.entries({ ...TYPE, ...TEXT_TYPE }))
const namesIn = (types: Record<string, number>) =>
  new Map(Object.entries(types).map(([name, code]) => [code, name]))
const [NAMES, TEXT_NAMES] = [namesIn(TYPE), namesIn(TEXT_TYPE)]

export function readField(payload: Buffer, terms: Terms): Field {
  const reader = new Reader(payload)
  reader.counted()
  const names = {
    database: reader.text(),
    table: reader.text(),
    originalTable: reader.text(),
    name: reader.text(),
    originalName: reader.text(),
  }
  const extended = new Map<number, string>()
  const pairs = new Reader(terms.mariadbCan & MARIADB_CAN.extendedTypes ? reader.counted() : NOTHING)
  while (pairs.left > 0) extended.set(pairs.int(1), pairs.text())
  reader.count()
  return {
    ...names,
    typeName: extended.get(0) ?? '',
    format: extended.get(1) ?? '',
    collation: reader.int(2),
    length: reader.int(4),
    type: reader.int(1),
    flags: reader.int(2),
    decimals: reader.int(1),
  }
}

export function fieldPayload(field: Field, terms: Terms): Buffer {
  const names = ['def', field.database, field.table, field.originalTable, field.name, field.originalName]
  const pairs = [field.typeName, field.format].map((text, key) =>
    text ? joined(key, counted(text)) : NOTHING,
  )
  const { collation, length, type, flags, decimals } = field
  return joined(
    ...names.map(bytesOf).map(counted),
    terms.mariadbCan & MARIADB_CAN.extendedTypes ? counted(joined(...pairs)) : NOTHING,
    counted(joined(int(collation, 2), int(length, 4), type, int(flags, 2), decimals, 0, 0)),
  )
}

/** `database` is the call's. */
export function fieldFrom(column: MysqlColumn, terms: Terms, database = ''): Field {
  const { name, table = '', originalTable = table } = column
  const typeText = column.type?.toLowerCase() ?? 'varchar'
  const type = CODES.get(typeText) ?? Number(/^type_(\d+)$/.exec(typeText)?.[1])
  if (!(type <= 0xff)) throw new Error(`"${typeText}" is not a type of a column`)
  return {
    name,
    table,
    originalTable,
    originalName: column.originalName ?? (table && name),
    database: column.database ?? (originalTable && database),
    type,
    length: column.length ?? 0,
    decimals: column.decimals ?? 0,
    flags: columnFlags.flagsOf(column.flags ?? ''),
    collation: column.collation ?? (typeText in TEXT_TYPE ? terms.collation : BINARY_COLLATION),
    typeName: column.typeName ?? '',
    format: column.format ?? '',
  }
}

export function columnFrom(field: Field, terms: Terms, database?: string): MysqlColumn {
  const textName = field.collation === BINARY_COLLATION ? undefined : TEXT_NAMES.get(field.type)
  const type = textName ?? NAMES.get(field.type) ?? `type_${field.type}`
  const column: MysqlColumn = { name: field.name, type }
  if (field.table) column.table = field.table
  if (field.originalTable !== field.table) column.originalTable = field.originalTable
  const implied = fieldFrom(column, terms, database)
  for (const key of ['originalName', 'database', 'typeName', 'format'] as const)
    if (field[key] !== implied[key]) column[key] = field[key]
  for (const key of ['length', 'decimals', 'collation'] as const)
    if (field[key] !== implied[key]) column[key] = field[key]
  if (field.flags) column.flags = columnFlags.wordsOf(field.flags)
  return column
}
