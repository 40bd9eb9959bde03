// PostgreSQL's messages: a letter, a length and a body.
// pg-protocol's parser reads only the server's side, turns binary values into text and has no limits.

/** PostgreSQL's own limit. */
export const LARGEST_MESSAGE = 2 ** 30
const HEAD = 5

export interface Message {
  type: string
  body: Buffer
  /** The body's whole size, where only its start was kept. */
  cutFrom?: number
}

export class Framer {
  readonly #most: number
  #head = Buffer.alloc(0)
  #open: { type: string; size: number; seen: number; parts: Buffer[] } | undefined

  constructor(mostKeptBytes: number) {
    this.#most = mostKeptBytes
  }

  /** Throws at what is no message. */
  *read(chunk: Buffer): Generator<Message> {
    for (let at = 0; at < chunk.length;) {
      if (!this.#open) {
        const part = chunk.subarray(at, at + HEAD - this.#head.length)
        const head = this.#head.length > 0 ? Buffer.concat([this.#head, part]) : part
        at += part.length
        this.#head = Buffer.from(head.length < HEAD ? head : [])
        if (head.length < HEAD) return
        const [type, size] = [head.toString('latin1', 0, 1), head.readUInt32BE(1) - 4]
        if (!/[a-z1-3]/i.test(type) || size < 0) throw new Error('a message has no valid type or length')
        if (size > LARGEST_MESSAGE) throw new Error('a message is larger than 1 GB')
        this.#open = { type, size, seen: 0, parts: [] }
      }
      const open = this.#open
      const part = chunk.subarray(at, at + open.size - open.seen)
      if (open.seen < this.#most) open.parts.push(part.subarray(0, this.#most - open.seen))
      at += part.length
      open.seen += part.length
      if (open.seen < open.size) return
      this.#open = undefined
      const body = (open.parts.length === 1 && open.parts[0]) || Buffer.concat(open.parts)
      yield { type: open.type, body, ...(open.size > this.#most && { cutFrom: open.size }) }
    }
  }
}

export class Reader {
  readonly #bytes: Buffer
  #at = 0

  constructor(bytes: Buffer) {
    this.#bytes = bytes
  }

  bytes(length: number): Buffer {
    if (length < 0 || this.#at + length > this.#bytes.length) throw new Error('a message ends too early')
    return this.#bytes.subarray(this.#at, (this.#at += length))
  }

  rest = (): Buffer => this.bytes(this.#bytes.length - this.#at)
  letter = (): string => this.bytes(1).toString('latin1')
  int16 = (): number => this.bytes(2).readInt16BE()
  int32 = (): number => this.bytes(4).readInt32BE()
  oid = (): number => this.bytes(4).readUInt32BE()

  text(): string {
    const text = this.bytes(this.#bytes.indexOf(0, this.#at) - this.#at).toString()
    this.#at++
    return text
  }

  value = (): Buffer | null => {
    const length = this.int32()
    return length === -1 ? null : this.bytes(length)
  }

  list<Item>(read: () => Item): Item[] {
    return Array.from({ length: this.int16() & 0xffff }, read)
  }
}

export const int16 = (value: number): Buffer => Buffer.from([value >> 8, value])
export const int32 = (value: number): Buffer => Buffer.from([value >> 24, value >> 16, value >> 8, value])
/** A zero inside would end it early, and put the rest of its message out of step. */
export const text = (value: string): Buffer => Buffer.from(`${value.replaceAll('\0', '')}\0`)
export const value = (bytes: Buffer | null): Buffer =>
  bytes ? Buffer.concat([int32(bytes.length), bytes]) : int32(-1)
export const list = (items: Buffer[]): Buffer => Buffer.concat([int16(items.length), ...items])

export function message(type: string, ...parts: Buffer[]): Buffer {
  const size = parts.reduce((sum, part) => sum + part.length, 4)
  return Buffer.concat([Buffer.from(type), int32(size), ...parts])
}
