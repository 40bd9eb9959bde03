// Rows and parameters, from either of their formats to text and back.
import { shownBytes } from '../../../shared/outgoing/labels.ts'
import type { Cell } from '../../../shared/outgoing/sql.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { bufferFrom, bytesFrom } from '../bytes.ts'
import { shortestSingle } from '../single-float.ts'
import { MARK, UNSIGNED_COLUMN } from './codes.ts'
import { TYPE, type Field } from './columns.ts'
import { counted, int, joined, NOTHING, Reader } from './wire.ts'

export type Kind = Pick<Field, 'type' | 'flags' | 'decimals'>

/** A type with a binary form of its own. Every other travels as its text. */
interface Codec {
  read(reader: Reader, kind: Kind): string
  /** Gives nothing for text that is no such value. */
  write(text: string, kind: Kind): Buffer | undefined
  /** In place of a secret that was removed. */
  zero: string
}

function integer(length: number): Codec {
  const fitted = (value: bigint, { flags }: Kind) =>
    flags & UNSIGNED_COLUMN ? BigInt.asUintN(8 * length, value) : BigInt.asIntN(8 * length, value)
  return {
    zero: '0',
    read: (reader, kind) =>
      String(fitted(length === 8 ? reader.bytes(8).readBigUInt64LE() : BigInt(reader.int(length)), kind)),
    write(text, kind) {
      if (!/^-?\d{1,255}$/.test(text) || fitted(BigInt(text), kind) !== BigInt(text)) return undefined
      const bytes = Buffer.alloc(8)
      bytes.writeBigUInt64LE(BigInt.asUintN(64, BigInt(text)))
      return bytes.subarray(0, length)
    },
  }
}

const floating = (length: 4 | 8): Codec => ({
  zero: '0',
  read(reader) {
    const bytes = reader.bytes(length)
    const value = length === 4 ? bytes.readFloatLE() : bytes.readDoubleLE()
    return Object.is(value, -0) ? '-0' : String(length === 4 ? shortestSingle(value) : value).replace('+', '')
  },
  write(text) {
    if (text.trim() === '' || (Number.isNaN(Number(text)) && text !== 'NaN')) return undefined
    const bytes = Buffer.alloc(length)
    bytes[length === 4 ? 'writeFloatLE' : 'writeDoubleLE'](Number(text))
    return bytes
  },
})

const padded = (value: number, digits = 2) => String(value).padStart(digits, '0')
const microsecondsOf = (fraction = '') => int(Number(fraction.padEnd(6, '0')), 4)

/** A date or a time leaves off the parts at its end that are zero. */
const filled = (reader: Reader) => new Reader(joined(reader.counted(), Buffer.alloc(12)))
const trimmed = (bytes: Buffer, lengths: number[]) =>
  counted(
    bytes.subarray(
      0,
      lengths.find((length) => !bytes.subarray(length).some(Boolean)),
    ),
  )

function clockOf(parts: Reader, days: number, { decimals }: Kind): string {
  const clock = [24 * days + parts.int(1), parts.int(1), parts.int(1)].map((part) => padded(part)).join(':')
  const digits = padded(parts.int(4), 6).replace(/0+$/, '')
  const fraction = digits.padEnd(decimals <= 6 ? decimals : 0, '0')
  return fraction ? `${clock}.${fraction}` : clock
}

const date: Codec = {
  zero: '0000-00-00',
  read(reader, kind) {
    const parts = filled(reader)
    const day = `${padded(parts.int(2), 4)}-${padded(parts.int(1))}-${padded(parts.int(1))}`
    const clock = clockOf(parts, 0, kind)
    return kind.type === TYPE.date && !/[1-9]/.test(clock) ? day : `${day} ${clock}`
  },
  write(text) {
    const match = /^(\d{4})-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d):(\d\d)(?:\.(\d{1,6}))?)?$/.exec(text)
    if (!match) return undefined
    const parts = match.slice(2, 7).map((part) => Number(part || 0))
    return trimmed(joined(int(Number(match[1]), 2), ...parts, microsecondsOf(match[7])), [0, 4, 7, 11])
  },
}

const time: Codec = {
  zero: '00:00:00',
  read(reader, kind) {
    const parts = filled(reader)
    return (parts.int(1) ? '-' : '') + clockOf(parts, parts.int(4), kind)
  },
  write(text) {
    const [, sign, hours, minutes, seconds, fraction] =
      /^(-?)(\d{1,9}):(\d\d):(\d\d)(?:\.(\d{1,6}))?$/.exec(text) ?? []
    if (hours === undefined) return undefined
    const days = int(Math.floor(Number(hours) / 24), 4)
    const clock = joined(Number(hours) % 24, Number(minutes), Number(seconds), microsecondsOf(fraction))
    return trimmed(joined(sign ? 1 : 0, days, clock), [0, 8, 12])
  },
}

const CODECS = new Map([
  [TYPE.tinyint, integer(1)],
  [TYPE.smallint, integer(2)],
  [TYPE.year, integer(2)],
  [TYPE.mediumint, integer(4)],
  [TYPE.int, integer(4)],
  [TYPE.bigint, integer(8)],
  [TYPE.float, floating(4)],
  [TYPE.double, floating(8)],
  [TYPE.date, date],
  [TYPE.datetime, date],
  [TYPE.timestamp, date],
  [TYPE.time, time],
])

export function readValue(reader: Reader, kind: Kind): Cell {
  if (kind.type === TYPE.null) return null
  return CODECS.get(kind.type)?.read(reader, kind) ?? bytesFrom(reader.counted())
}

export const hasBit = (bitmap: Buffer, index: number): boolean =>
  ((bitmap[index >> 3] ?? 0) & (1 << (index & 7))) !== 0

/** A binary row's map of nulls leaves its first bits unused. */
const UNUSED_BITS = 2
const bitmapLength = (fields: Field[]) => Math.ceil((fields.length + UNUSED_BITS) / 8)

export function readRow(payload: Buffer, fields: Field[], isBinary: boolean): Cell[] {
  const reader = new Reader(payload, isBinary ? 1 : 0)
  if (isBinary) {
    const nulls = reader.bytes(bitmapLength(fields))
    return fields.map((field, index) =>
      hasBit(nulls, index + UNUSED_BITS) ? null : readValue(reader, field),
    )
  }
  return fields.map(() => {
    if (reader.nextByte !== MARK.null) return bytesFrom(reader.counted())
    reader.bytes(1)
    return null
  })
}

function valueBytes(cell: NonNullable<Cell>, field: Field, isBinary: boolean): Buffer {
  const codec = CODECS.get(field.type)
  const value = cell === REDACTED ? (codec?.zero ?? (field.type === TYPE.decimal ? '0' : cell)) : cell
  if (!codec || !isBinary) return counted(bufferFrom(value))
  const bytes = codec.write(shownBytes(value), field)
  if (!bytes) throw new Error(`a value does not fit the type of the column "${field.name}"`)
  return bytes
}

export function rowPayload(row: Cell[], fields: Field[], isBinary: boolean): Buffer {
  if (row.length !== fields.length)
    throw new Error(`a row has ${row.length} values, but there are ${fields.length} columns`)
  const nulls = Buffer.alloc(bitmapLength(fields))
  const values = fields.map((field, index) => {
    const cell = row[index] ?? null
    if (cell !== null && field.type !== TYPE.null) return valueBytes(cell, field, isBinary)
    const bit = index + UNUSED_BITS
    nulls.writeUInt8(nulls.readUInt8(bit >> 3) | (1 << (bit & 7)), bit >> 3)
    return isBinary ? NOTHING : Buffer.of(MARK.null)
  })
  return Buffer.concat(isBinary ? [Buffer.of(MARK.ok), nulls, ...values] : values)
}
