// Secrets in a Protocol Buffers message, found without its schema.
import type { Span } from '../../../shared/json-text.ts'
import { findSecrets } from '../../../shared/secrets.ts'
import { bytesFrom } from '../bytes.ts'

const DEEPEST = 16
const VARINT = 0
const LENGTH_DELIMITED = 2
const FIXED_BYTES: Record<number, number> = { [VARINT]: 0, 1: 8, 5: 4 }

/** Where its strings, bytes and nested messages are. Undefined if it is no message. */
function delimitedFields(message: Buffer): Span[] | undefined {
  const fields: Span[] = []
  let at = 0
  const varint = () => {
    let value = 0
    for (let place = 0; place < 10 && at < message.length; place++) {
      const byte = message.readUInt8(at++)
      value += (byte & 0x7f) * 128 ** place
      if (byte < 0x80) return value
    }
    return Number.NaN
  }
  while (at < message.length) {
    const tag = varint()
    const type = tag % 8
    if (type === VARINT && Number.isNaN(varint())) return undefined
    const size = type === LENGTH_DELIMITED ? varint() : FIXED_BYTES[type]
    if (tag < 8 || size === undefined || !(at + size <= message.length)) return undefined
    if (type === LENGTH_DELIMITED) fields.push({ start: at, end: at + size })
    at += size
  }
  return fields
}

function overwrite(part: Buffer, depth: number): void {
  const fields = depth < DEEPEST ? delimitedFields(part) : undefined
  for (const { start, end } of fields ?? []) overwrite(part.subarray(start, end), depth + 1)
  // Text can read as a message by chance.
  if ((fields && depth === 0) || typeof bytesFrom(part) !== 'string') return
  for (const { start, end } of findSecrets(part.toString('latin1'))) part.fill('*', start, end)
}

/** Each secret becomes as many stars, so that the lengths around it stay true. */
export function messageWithoutSecrets(message: Buffer): Buffer {
  const copy = Buffer.from(message)
  overwrite(copy, 0)
  return copy
}
