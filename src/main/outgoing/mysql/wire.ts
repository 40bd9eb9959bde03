// MySQL's packets, and the numbers and strings in them.
import { isUtf8 } from 'node:buffer'

/** A payload of this size or more goes on in the next part. */
export const LARGEST_PART = 0xff_ffff
/** No server takes or sends more. */
export const LARGEST_PACKET = 2 ** 30
const HEADER_BYTES = 4
export const NOTHING: Buffer = Buffer.alloc(0)

export interface Packet {
  /** Only its start, if `size` is more. */
  payload: Buffer
  size: number
  /** Of its first part. A command's is 0. */
  sequence: number
}

const partsIn = (size: number) => Math.floor(size / LARGEST_PART) + 1
export const sequenceAfter = ({ sequence, size }: Packet): number => (sequence + partsIn(size)) % 256

/** Cuts a stream into packets, and joins the parts of large ones. */
export class Framer {
  readonly #mostKept: number
  #header: number[] = []
  #pieces: Buffer[] = []
  #size = 0
  #sequence = 0
  #partSize = 0
  #missing = 0

  constructor(mostKept: number) {
    this.#mostKept = mostKept
  }

  push(chunk: Buffer): Packet[] {
    const packets: Packet[] = []
    for (let at = 0; at < chunk.length;) {
      if (this.#header.length < HEADER_BYTES) {
        if (this.#header.push(chunk.readUInt8(at++)) < HEADER_BYTES) continue
        const [low = 0, middle = 0, high = 0, sequence = 0] = this.#header
        this.#missing = this.#partSize = low | (middle << 8) | (high << 16)
        if (this.#size === 0) this.#sequence = sequence
        if (this.#size + this.#partSize > LARGEST_PACKET) throw new Error('a packet is larger than 1 GB')
      }
      const length = Math.min(this.#missing, chunk.length - at)
      const kept = Math.min(length, this.#mostKept - this.#size)
      if (kept > 0) this.#pieces.push(chunk.subarray(at, at + kept))
      at += length
      this.#size += length
      this.#missing -= length
      if (this.#missing > 0) continue
      this.#header = []
      if (this.#partSize === LARGEST_PART) continue
      const payload = this.#pieces.length > 1 ? Buffer.concat(this.#pieces) : (this.#pieces[0] ?? NOTHING)
      packets.push({ payload, size: this.#size, sequence: this.#sequence })
      this.#pieces = []
      this.#size = 0
    }
    return packets
  }
}

/** Packets that follow each other, the first of which has the number `sequence`. */
export function framed(payloads: Buffer[], sequence: number): Buffer {
  const pieces: Buffer[] = []
  for (const payload of payloads)
    for (let at = 0; at <= payload.length; at += LARGEST_PART) {
      const part = payload.subarray(at, at + LARGEST_PART)
      pieces.push(int(part.length + (sequence++ % 256) * 2 ** 24, HEADER_BYTES), part)
    }
  return Buffer.concat(pieces)
}

/** Bytes that are not UTF-8 are spelled out, so that statements which differ in them stay different. */
export const textOf = (bytes: Buffer): string =>
  isUtf8(bytes)
    ? bytes.toString()
    : bytes.toString('latin1').replaceAll(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`)

/** The reverse. A server's own messages spell bytes in upper case, and so stay as they are. */
export function bytesOf(text: string): Buffer {
  const unspelled = text.replaceAll(/\\x([89a-f][\da-f])/g, (_, hex) =>
    String.fromCharCode(parseInt(hex, 16)),
  )
  const bytes = Buffer.from(unspelled, 'latin1')
  return textOf(bytes) === text ? bytes : Buffer.from(text)
}

export class Reader {
  readonly #payload: Buffer
  at: number

  constructor(payload: Buffer, at = 0) {
    this.#payload = payload
    this.at = at
  }

  get left(): number {
    return this.#payload.length - this.at
  }

  get nextByte(): number | undefined {
    return this.#payload[this.at]
  }

  bytes(length: number): Buffer {
    if (length > this.left) throw new Error('a packet ends too soon')
    return this.#payload.subarray(this.at, (this.at += length))
  }

  rest(): Buffer {
    return this.bytes(this.left)
  }

  int(length: number): number {
    return this.bytes(length).readUIntLE(0, length)
  }

  /** What the protocol calls a length-encoded integer. */
  bigCount(): bigint {
    if (this.nextByte !== 0xfe) return BigInt(this.count())
    return this.bytes(9).readBigUInt64LE(1)
  }

  count(): number {
    if (this.nextByte === 0xfe) return Number(this.bigCount())
    const first = this.int(1)
    if (first === 0xfb || first === 0xff) throw new Error('a packet holds an invalid length')
    return first < 0xfb ? first : this.int(first === 0xfc ? 2 : 3)
  }

  counted(): Buffer {
    return this.bytes(this.count())
  }

  text(): string {
    return textOf(this.counted())
  }

  /** Up to a zero byte, or the end. */
  terminated(): Buffer {
    const end = this.#payload.indexOf(0, this.at)
    return end < 0 ? this.rest() : this.bytes(end + 1 - this.at).subarray(0, -1)
  }
}

export function int(value: number, length: number): Buffer {
  const bytes = Buffer.alloc(length)
  bytes.writeUIntLE(value, 0, length)
  return bytes
}

export function count(value: number | bigint): Buffer {
  if (value < 0xfb) return int(Number(value), 1)
  if (value <= 0xffff) return int(Number(value) * 256 + 0xfc, 3)
  if (value <= 0xff_ffff) return int(Number(value) * 256 + 0xfd, 4)
  const bytes = Buffer.alloc(9, 0xfe)
  bytes.writeBigUInt64LE(BigInt(value), 1)
  return bytes
}

/** A number is one byte. */
export const joined = (...pieces: (Buffer | string | number)[]): Buffer =>
  Buffer.concat(
    pieces.map((piece) =>
      typeof piece === 'number' ? Buffer.of(piece) : typeof piece === 'string' ? Buffer.from(piece) : piece,
    ),
  )

export const counted = (value: Buffer | string): Buffer => joined(count(Buffer.byteLength(value)), value)
