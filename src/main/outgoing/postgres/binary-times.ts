// Dates and times in the binary format, which counts from the year 2000. Zoned times are printed in UTC.
import { int32 } from './wire.ts'

/** Text is in Latin-1, a character a byte. Either way throws at what is not of the type. */
export interface Codec {
  read(bytes: Buffer): string
  write(text: string): Buffer
}

const EPOCH_MS = Date.UTC(2000, 0, 1)
const SECOND = 1_000_000n
const DAY = 86_400n * SECOND

export function partsOf(text: string, pattern: RegExp): (string | undefined)[] {
  const match = pattern.exec(text)
  if (!match) throw new Error('not of this type')
  return match.slice(1)
}

export function int64(value: bigint): Buffer {
  const bytes = Buffer.alloc(8)
  bytes.writeBigInt64BE(value)
  return bytes
}

const dateText = (days: number) => new Date(EPOCH_MS + days * 86_400_000).toISOString().slice(0, 10)

function daysOf(text: string): bigint {
  partsOf(text, /^(?!0000)\d{4}-\d\d-\d\d$/)
  return BigInt((Date.parse(text) - EPOCH_MS) / 86_400_000)
}

function clockText(micros: bigint): string {
  const seconds = micros / SECOND
  const fields = [seconds / 3600n, (seconds / 60n) % 60n, seconds % 60n]
  const fraction = `.${String(micros % SECOND).padStart(6, '0')}`.replace(/\.?0*$/, '')
  return fields.map((field) => String(field).padStart(2, '0')).join(':') + fraction
}

function microsOf(text: string): bigint {
  const pattern = /^([+-]?)(\d{1,10})(?::(\d\d))?(?::(\d\d))?(?:\.(\d{1,6}))?$/
  const [sign, hours = '', minutes = '', seconds = '', fraction = ''] = partsOf(text, pattern)
  const whole = BigInt(hours) * 3600n + BigInt(minutes) * 60n + BigInt(seconds)
  return (whole * SECOND + BigInt(fraction.padEnd(6, '0'))) * (sign === '-' ? -1n : 1n)
}

/** The largest and the smallest number stand for the two infinities. */
function endless(size: number, codec: Codec): Codec {
  const ends = new Map([
    ['infinity', Buffer.alloc(size, 0xff).fill(0x7f, 0, 1)],
    ['-infinity', Buffer.alloc(size).fill(0x80, 0, 1)],
  ])
  return {
    read: (bytes) => [...ends].find(([, end]) => end.equals(bytes))?.[0] ?? codec.read(bytes),
    write: (text) => ends.get(text) ?? codec.write(text),
  }
}

const timestamp = (zone: string) =>
  endless(8, {
    read(bytes) {
      const micros = bytes.readBigInt64BE()
      const clock = ((micros % DAY) + DAY) % DAY
      return `${dateText(Number((micros - clock) / DAY))} ${clockText(clock)}${zone}`
    },
    write(text) {
      const [date = '', clock = '', offset = '0'] = partsOf(text, /^(.{10})[ T]([\d:.]+)(?:Z|([+-][\d:]+))?$/)
      return int64(daysOf(date) * DAY + microsOf(clock) - (zone ? microsOf(offset) : 0n))
    },
  })

const interval: Codec = {
  read(bytes) {
    const [micros, days, months] = [bytes.readBigInt64BE(), bytes.readInt32BE(8), bytes.readInt32BE(12)]
    const counts = Object.entries({ year: Math.trunc(months / 12), mon: months % 12, day: days })
    const words: string[] = []
    const plus = () => (words.at(-1)?.startsWith('-') ? '+' : '')
    for (const [unit, count] of counts)
      if (count !== 0) words.push(`${count > 0 ? plus() : ''}${count} ${unit}${count === 1 ? '' : 's'}`)
    if (micros !== 0n || words.length === 0)
      words.push(micros < 0n ? `-${clockText(-micros)}` : plus() + clockText(micros))
    return words.join(' ')
  },
  write(text) {
    const pattern = /^(?:([+-]?\d+) years? ?)?(?:([+-]?\d+) mons? ?)?(?:([+-]?\d+) days? ?)?([+-]?\d+:.*)?$/
    const [years = 0, months = 0, days = 0, clock = '0'] = partsOf(text, pattern)
    return Buffer.concat([
      int64(microsOf(clock)),
      int32(Number(days)),
      int32(Number(years) * 12 + Number(months)),
    ])
  },
}

export const TIME_CODECS: Record<string, Codec> = {
  date: endless(4, {
    read: (bytes) => dateText(bytes.readInt32BE()),
    write: (text) => int32(Number(daysOf(text))),
  }),
  time: { read: (bytes) => clockText(bytes.readBigInt64BE()), write: (text) => int64(microsOf(text)) },
  timestamp: timestamp(''),
  timestamptz: timestamp('+00'),
  interval,
}
