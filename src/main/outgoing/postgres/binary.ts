// Between the binary format of the common types and the text that PostgreSQL prints for them.
import { shortestSingle } from '../single-float.ts'
import { int64, partsOf, TIME_CODECS, type Codec } from './binary-times.ts'
import { oidOf } from './types.ts'
import { int16, int32, Reader, value } from './wire.ts'

const MOST_DIMENSIONS = 6

const plain: Codec = {
  read: (bytes) => bytes.toString('latin1'),
  write: (text) => Buffer.from(text, 'latin1'),
}

const integer = (size: number, isSigned = true): Codec => ({
  read: (bytes) =>
    String(BigInt[isSigned ? 'asIntN' : 'asUintN'](size * 8, BigInt(`0x${bytes.toString('hex', 0, size)}`))),
  write(text) {
    const number = BigInt(partsOf(text, /^(-?\d{1,19})$/)[0] ?? '')
    if (BigInt[isSigned ? 'asIntN' : 'asUintN'](size * 8, number) !== number) throw new Error('out of range')
    return int64(number).subarray(8 - size)
  },
})

function floatText(number: number, isSingle: boolean): string {
  if (Object.is(number, -0)) return '-0'
  if (!Number.isFinite(number)) return String(number)
  const shortest = isSingle ? shortestSingle(number) : number
  const scientific = shortest.toExponential()
  const exponent = Number(scientific.split('e')[1])
  if (exponent >= -4 && exponent < (isSingle ? 6 : 15)) return String(shortest)
  return scientific.replace(/(?<=e.)(?=\d$)/, '0')
}

const float = (isSingle: boolean): Codec => ({
  read: (bytes) => floatText(isSingle ? bytes.readFloatBE() : bytes.readDoubleBE(), isSingle),
  write(text) {
    if (Number.isNaN(Number(text)) && text !== 'NaN') throw new Error('not a number')
    const bytes = Buffer.alloc(isSingle ? 4 : 8)
    bytes[isSingle ? 'writeFloatBE' : 'writeDoubleBE'](Number(text))
    return bytes
  },
})

const NEGATIVE = 0x4000
const SPECIAL_SIGNS = new Map([
  ['NaN', 0xc000],
  ['Infinity', 0xd000],
  ['-Infinity', 0xf000],
])

/** Its digits are in base 10,000, and the weight is the power of the first. */
const numeric: Codec = {
  read(bytes) {
    const reader = new Reader(bytes)
    const [count, weight, sign, scale] = [
      reader.int16(),
      reader.int16(),
      reader.int16() & 0xffff,
      reader.int16(),
    ]
    const special = [...SPECIAL_SIGNS].find(([, each]) => each === sign)
    if (special) return special[0]
    const groups = Array.from({ length: count }, () => String(reader.int16()).padStart(4, '0'))
    const point = Math.max(0, weight + 1) * 4
    const digits = ('0000'.repeat(Math.max(0, -weight - 1)) + groups.join('')).padEnd(point + scale, '0')
    const whole = digits.slice(0, point).replace(/^0+/, '') || '0'
    return (
      (sign === NEGATIVE ? '-' : '') + whole + (scale > 0 ? `.${digits.slice(point, point + scale)}` : '')
    )
  },
  write(text) {
    const special = SPECIAL_SIGNS.get(text)
    if (special) return Buffer.concat([0, 0, special, 0].map(int16))
    const [minus, whole = '', fraction = ''] = partsOf(text, /^(-?)(\d+)(?:\.(\d+))?$/)
    const [before, after] = [Math.ceil(whole.length / 4), Math.ceil(fraction.length / 4)]
    const groups = (
      (whole.padStart(before * 4, '0') + fraction.padEnd(after * 4, '0')).match(/.{4}/g) ?? []
    ).map(Number)
    const first = groups.findIndex(Boolean)
    const digits = first === -1 ? [] : groups.slice(first, groups.findLastIndex(Boolean) + 1)
    const head = [digits.length, first === -1 ? 0 : before - 1 - first, minus ? NEGATIVE : 0, fraction.length]
    return Buffer.concat([...head, ...digits].map(int16))
  },
}

function fromHex(digits = ''): Buffer {
  const bytes = Buffer.from(digits, 'hex')
  if (bytes.length * 2 !== digits.length) throw new Error('not hexadecimal')
  return bytes
}

const SCALARS = new Map<string, Codec>(
  Object.entries({
    ...Object.fromEntries(
      ['text', 'varchar', 'bpchar', 'name', 'json', 'xml', 'void'].map((name) => [name, plain]),
    ),
    ...TIME_CODECS,
    bool: {
      read: (bytes) => (bytes.readUInt8() ? 't' : 'f'),
      write: (text) => Buffer.from([partsOf(text, /^(?:(t|true)|f|false)$/)[0] ? 1 : 0]),
    },
    int2: integer(2),
    int4: integer(4),
    int8: integer(8),
    oid: integer(4, false),
    float4: float(true),
    float8: float(false),
    numeric,
    bytea: {
      read: (bytes) => `\\x${bytes.toString('hex')}`,
      write: (text) => fromHex(partsOf(text, /^\\x(.*)$/)[0]),
    },
    uuid: {
      read: (bytes) => partsOf(bytes.toString('hex'), /^(.{8})(.{4})(.{4})(.{4})(.{12})$/).join('-'),
      write: (text) => fromHex(partsOf(text, /^(.{8})-(.{4})-(.{4})-(.{4})-(.{12})$/).join('')),
    },
    jsonb: { read: (bytes) => plain.read(bytes.subarray(1)), write: (text) => plain.write(`\u0001${text}`) },
  } satisfies Record<string, Codec>),
)

const quoted = (item: string) =>
  /^$|^null$|[{},"\\ \t-\r]/i.test(item) ? `"${item.replaceAll(/["\\]/g, '\\$&')}"` : item

function arrayText(bytes: Buffer, element: Codec): string {
  const reader = new Reader(bytes)
  const [dimensions] = [reader.int32(), reader.int32(), reader.oid()]
  if (dimensions > MOST_DIMENSIONS) throw new Error('too many dimensions')
  const sizes = Array.from({ length: dimensions }, () => {
    const [size, lowerBound] = [reader.int32(), reader.int32()]
    if (lowerBound !== 1 || size < 0 || size > bytes.length) throw new Error('unusual bounds')
    return size
  })
  const level = (depth: number): string => {
    if (depth < sizes.length)
      return `{${Array.from({ length: sizes[depth] ?? 0 }, () => level(depth + 1)).join(',')}}`
    const item = reader.value()
    return item ? quoted(element.read(item)) : 'NULL'
  }
  return sizes.length === 0 || sizes.includes(0) ? '{}' : level(0)
}

function arrayBytes(text: string, element: Codec, oid: number): Buffer {
  const sizes: number[] = []
  const counts: number[] = []
  const items: (Buffer | null)[] = []
  partsOf(text, /^\{.*\}$/s)
  for (const [token, inQuotes] of text.matchAll(/[{}]|"((?:[^"\\]|\\.)*)"|[^{},"]+/gs)) {
    if (token === '}') sizes[counts.length - 1] = counts.pop() ?? 0
    else if (counts.length > 0) counts.push((counts.pop() ?? 0) + 1)
    if (token === '{' && counts.push(0) > MOST_DIMENSIONS) throw new Error('too many dimensions')
    if (token === '{' || token === '}') continue
    items.push(token === 'NULL' ? null : element.write(inQuotes?.replaceAll(/\\(.)/gs, '$1') ?? token))
  }
  if (sizes.reduce((product, size) => product * size, 1) !== items.length) throw new Error('uneven rows')
  const bounds = items.length === 0 ? [] : sizes.flatMap((size) => [size, 1])
  const head = [bounds.length / 2, Number(items.includes(null)), oid, ...bounds]
  return Buffer.concat([...head.map(int32), ...items.map(value)])
}

export function codecOf(type = 'text'): Codec | undefined {
  if (!type.endsWith('[]')) return SCALARS.get(type)
  const element = SCALARS.get(type.slice(0, -2))
  return (
    element && {
      read: (bytes) => arrayText(bytes, element),
      write: (text) => arrayBytes(text, element, oidOf(type.slice(0, -2))),
    }
  )
}
