// From the bytes of RESP2 or RESP3, however they are split, to values.
// The decoder in @redis/client keeps no bytes, reads no inline commands and has no limits.
import { formatBytes } from '../../../shared/format.ts'
import type { Pairs, Reply } from '../../../shared/outgoing/redis.ts'
import { bytesFrom, MOST_KEPT_BYTES } from '../bytes.ts'
import { inlineWords } from './inline.ts'

const LONGEST_LINE = 1_000_000
/** What lies deeper is read, but not kept. */
const DEEPEST_KEPT = 64
const DEEPEST = 10_000
const NEWLINE = 10
const TLS_RECORDS = [0x15, 0x16]

export class NotResp extends Error {}
export class SpeaksTls extends NotResp {}

export interface Frame {
  value: Reply
  /** Its size, if `value` is only its start. */
  cutFromBytes?: number
  /** Empty unless the reader keeps bytes. */
  raw: Buffer[]
}

/** A string whose length came first. */
interface Blob {
  type: string
  length: number
  read: number
  parts: Buffer[]
}

export function pairsOf(items: Reply[]): Pairs {
  return Array.from({ length: items.length >> 1 }, (_, at) => [
    items[2 * at] ?? null,
    items[2 * at + 1] ?? null,
  ])
}

/** An object would reorder numbers and lose repeats. */
export function mapOf(pairs: Pairs): Reply {
  const names = pairs.flatMap(([key]) =>
    typeof key === 'string' && !/^(?:\d+|__proto__)$/.test(key) ? key : [],
  )
  return { map: new Set(names).size === pairs.length ? Object.fromEntries(pairs) : pairs }
}

function aggregateOf(type: string, items: Reply[]): Reply {
  if (type === '%') return mapOf(pairsOf(items))
  if (type === '|') return { attributes: pairsOf(items.slice(0, -1)), value: items.at(-1) ?? null }
  return type === '~' ? { set: items } : type === '>' ? { push: items } : items
}

function blobOf(type: string, bytes: Buffer): Reply {
  if (type === '$') return bytesFrom(bytes)
  if (type === '!') return { blobError: bytes.toString() }
  const format = bytes.toString('latin1', 0, 3)
  return { verbatim: bytesFrom(bytes.subarray(4)), ...(/^(?!txt)\w{3}$/.test(format) && { format }) }
}

function scalarOf(type: string, text: string): Reply {
  if (type === '+') return { status: text }
  if (type === '-') return { error: text }
  if (type === ',') return { double: text }
  if (type === '_' && text === '') return null
  if (type === '#' && /^[tf]$/.test(text)) return text === 't'
  if (!':('.includes(type) || !/^[+-]?\d+$/.test(text)) throw new NotResp('a value has no known type')
  if (type === '(') return { bigNumber: text }
  return Number.isSafeInteger(Number(text)) && String(Number(text)) === text
    ? Number(text)
    : { integer: text }
}

export class Reader {
  readonly #readsCommands: boolean
  readonly #keepsBytes: boolean
  readonly #open: { type: string; left: number; items: Reply[] }[] = []
  #blob?: Blob
  #line: Buffer[] = []
  #lineBytes = 0
  #raw: Buffer[] = []
  #size = 0
  #isCut = false
  #hasBegun = false
  #done?: { value: Reply }

  /** A command is a list of bulk strings, also where it came inline. It may be empty. */
  constructor(reads: 'commands' | 'replies', { keepsBytes = false } = {}) {
    this.#readsCommands = reads === 'commands'
    this.#keepsBytes = keepsBytes
  }

  /** Throws `NotResp`, after which it is of no more use. */
  *read(chunk: Buffer): Generator<Frame> {
    if (!this.#hasBegun && TLS_RECORDS.includes(chunk[0] ?? 0)) throw new SpeaksTls('this is TLS')
    this.#hasBegun ||= chunk.length > 0
    let start = 0
    for (let at = 0; at < chunk.length;) {
      at = this.#blob ? this.#readBlob(this.#blob, chunk, at) : this.#readLine(chunk, at)
      if (!this.#done) continue
      if (this.#keepsBytes) this.#raw.push(chunk.subarray(start, at))
      const frame = { ...this.#done, raw: this.#raw, ...(this.#isCut && { cutFromBytes: this.#size }) }
      start = at
      this.#raw = []
      this.#size = 0
      this.#isCut = false
      this.#done = undefined
      yield frame
    }
    if (this.#keepsBytes && start < chunk.length) this.#raw.push(chunk.subarray(start))
  }

  #readBlob(blob: Blob, chunk: Buffer, at: number): number {
    if (blob.read < blob.length) {
      const part = chunk.subarray(at, at + blob.length - blob.read)
      const room = Math.max(0, MOST_KEPT_BYTES - this.#size)
      if (room > 0) blob.parts.push(part.subarray(0, room))
      this.#isCut ||= part.length > room
      blob.read += part.length
      this.#size += part.length
      return at + part.length
    }
    if (chunk[at] !== '\r\n'.charCodeAt(blob.read++ - blob.length))
      throw new NotResp('a string is longer than it was said to be')
    this.#size++
    if (blob.read === blob.length + 2) {
      this.#blob = undefined
      this.#add(blobOf(blob.type, Buffer.concat(blob.parts)), blob.parts.length > 0)
    }
    return at + 1
  }

  #readLine(chunk: Buffer, at: number): number {
    const newline = chunk.indexOf(NEWLINE, at)
    const end = newline < 0 ? chunk.length : newline + 1
    this.#line.push(chunk.subarray(at, end))
    this.#size += end - at
    this.#lineBytes += end - at
    if (this.#lineBytes > LONGEST_LINE)
      throw new NotResp(`a line is too long (over ${formatBytes(LONGEST_LINE)})`)
    if (newline < 0) return end
    const line = Buffer.concat(this.#line)
    this.#line = []
    this.#lineBytes = 0
    const type = line.toString('latin1', 0, 1)
    if (this.#readsCommands && this.#open.length === 0 && type !== '*') {
      const words = inlineWords(line)
      if (!words) throw new NotResp('a line is no command')
      this.#add(words.map(bytesFrom))
    } else if (line.length < 3 || line.at(-2) !== 13) throw new NotResp('a line does not end in CRLF')
    else this.#begin(type, line.toString('utf8', 1, line.length - 2))
    return end
  }

  #begin(type: string, text: string): void {
    if (this.#readsCommands && this.#open.length > 0 && (type !== '$' || text === '-1'))
      throw new NotResp('an argument is no string')
    if (!'$!=*~>%|'.includes(type)) return this.#add(scalarOf(type, text))
    if (text === '-1' && type === '$') return this.#add(null)
    if (text === '-1' && type === '*') return this.#add(this.#readsCommands ? [] : { nullArray: true })
    if (!/^\d{1,10}$/.test(text)) throw new NotResp('a length is no number')
    const length = Number(text)
    // Attributes come before the value that they belong to.
    const left = type === '%' ? 2 * length : type === '|' ? 2 * length + 1 : length
    if ('$!='.includes(type)) this.#blob = { type, length, read: 0, parts: [] }
    else if (left === 0) this.#add(aggregateOf(type, []))
    else if (this.#open.push({ type, left, items: [] }) > DEEPEST)
      throw new NotResp(`values are nested too deeply (over ${DEEPEST} levels)`)
  }

  #add(added: Reply, hasKeptStart = false): void {
    let value = added
    let keeps = hasKeptStart || this.#size <= MOST_KEPT_BYTES
    for (let parent = this.#open.at(-1); parent; parent = this.#open.at(-1)) {
      if (keeps && this.#open.length <= DEEPEST_KEPT) parent.items.push(value)
      else this.#isCut = true
      if (--parent.left > 0) return
      this.#open.pop()
      value = aggregateOf(parent.type, parent.items)
      keeps ||= parent.items.length > 0
    }
    this.#done = { value }
  }
}
