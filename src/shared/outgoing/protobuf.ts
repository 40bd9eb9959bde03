// A protobuf message without its schema.
import type { Span } from '../json-text.ts'

export const DEEPEST_MESSAGE = 16
export const LENGTH_DELIMITED = 2
const VARINT = 0
const FIXED_BYTES: Record<number, number> = { 1: 8, 5: 4 }
const MOST_VARINT_BYTES = 10
const FIELD_NUMBERS = 2 ** 29
const CONTROL = /[^\P{Cc}\t\n\r]/u
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

/** The span is that of the value, without tag and length. */
interface Field extends Span {
  number: number
  wireType: number
}

/** Undefined if the bytes are no message. */
export function wireFields(bytes: Uint8Array): Field[] | undefined {
  const fields: Field[] = []
  let at = 0
  const varint = () => {
    let value = 0
    for (let place = 0; place < MOST_VARINT_BYTES && at < bytes.length; place++) {
      const byte = bytes[at++] ?? 0
      value += (byte & 0x7f) * 128 ** place
      if (byte < 0x80) return value
    }
    return Number.NaN
  }
  while (at < bytes.length) {
    const tag = varint()
    const wireType = tag % 8
    const size = wireType === LENGTH_DELIMITED ? varint() : FIXED_BYTES[wireType]
    const start = at
    if (wireType !== VARINT) at += size ?? Number.NaN
    else if (Number.isNaN(varint())) return undefined
    if (!(tag >= 8 && at <= bytes.length)) return undefined
    fields.push({ number: Math.floor(tag / 8), wireType, start, end: at })
  }
  return fields
}

const hexOf = (bytes: Uint8Array) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, '0')).join('')

function textIn(bytes: Uint8Array): string | undefined {
  try {
    const text = utf8.decode(bytes)
    return CONTROL.test(text) ? undefined : text
  } catch {
    return undefined
  }
}

/** A string, a message and packed numbers all look alike on the wire, so this is a guess. */
function delimited(bytes: Uint8Array, depth: number): string {
  const text = textIn(bytes)
  // A message that begins with a string in field 1 begins with a line feed.
  const nested =
    depth < DEEPEST_MESSAGE && (text === undefined || text[0] === '\n') && fieldsIn(bytes, depth + 1)
  if (nested) return ` {\n${nested}${'  '.repeat(depth)}}`
  return text === undefined ? `: 0x${hexOf(bytes)}` : `: ${JSON.stringify(text)}`
}

function fixed(bytes: Uint8Array): string {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  const [whole, real] =
    bytes.length === 4
      ? [view.getUint32(0, true), Number(view.getFloat32(0, true).toPrecision(7))]
      : [view.getBigUint64(0, true), view.getFloat64(0, true)]
  return `: ${whole} (or ${real})`
}

function signed(varint: Uint8Array): string {
  const value = varint.reduceRight((higher, byte) => (higher << 7n) | BigInt(byte & 0x7f), 0n)
  return `: ${BigInt.asIntN(64, value)}`
}

/** A line for each field, as `protoc --decode_raw` lays them out. Undefined if the bytes are no message. */
export function fieldsIn(bytes: Uint8Array, depth = 0): string | undefined {
  const fields = wireFields(bytes)
  if (!fields?.every(({ number }) => number < FIELD_NUMBERS)) return undefined
  let lines = ''
  for (const { number, wireType, start, end } of fields) {
    const part = bytes.subarray(start, end)
    const show = wireType === VARINT ? signed : wireType === LENGTH_DELIMITED ? delimited : fixed
    lines += `${'  '.repeat(depth)}${number}${show(part, depth)}\n`
  }
  return lines
}
