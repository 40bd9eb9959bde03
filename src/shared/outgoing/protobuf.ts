// A protobuf message without its schema, laid out as `protoc --decode_raw` does.
const DEEPEST = 16
const CONTROL = /[^\P{Cc}\t\n\r]/u
const utf8 = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })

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
  const nested = depth < DEEPEST && (text === undefined || text[0] === '\n') && fieldsIn(bytes, depth + 1)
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

/** A line for each field, or undefined if the bytes are no message. */
export function fieldsIn(bytes: Uint8Array, depth = 0): string | undefined {
  let at = 0
  const varint = () => {
    let value = 0n
    for (let shift = 0n; shift < 70n && at < bytes.length; shift += 7n) {
      const byte = bytes[at++] ?? 0
      value |= BigInt(byte & 0x7f) << shift
      if (byte < 0x80) return value
    }
    return undefined
  }
  const valueOf = (wireType: number) => {
    const number = wireType === 0 || wireType === 2 ? varint() : { 1: 8, 5: 4 }[wireType]
    if (number === undefined) return undefined
    if (wireType === 0) return `: ${BigInt.asIntN(64, BigInt(number))}`
    const part = bytes.subarray(at, (at += Number(number)))
    if (at > bytes.length) return undefined
    return wireType === 2 ? delimited(part, depth) : fixed(part)
  }
  let lines = ''
  while (at < bytes.length) {
    const tag = Number(varint() ?? 0)
    const value = tag < 8 || tag >= 2 ** 32 ? undefined : valueOf(tag % 8)
    if (value === undefined) return undefined
    lines += `${'  '.repeat(depth)}${tag >>> 3}${value}\n`
  }
  return lines
}
