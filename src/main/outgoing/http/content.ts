// The body of a request or response, from the bytes that pass to what an exchange keeps, and back.
import zlib from 'node:zlib'
import { codeOf } from '../../../shared/errors.ts'
import type { HttpResponse } from '../../../shared/outgoing/http.ts'
import { bytesFrom, MOST_KEPT_BYTES } from '../bytes.ts'
import { valueOf, type Pairs } from './headers.ts'

/** Of a body that is too large to replay, enough to see what it was. */
const START_BYTES = 64_000
/** A flag for compression, and the length. */
const FRAME_BYTES = 5
const MOST_MESSAGES = 200_000

export type Content = Pick<HttpResponse, 'body' | 'messages' | 'cutFromBytes' | 'compressed'>

interface Codec {
  pack(bytes: Buffer): Buffer
  unpack(bytes: Buffer, maxOutputLength: number): Buffer
}

// With these flushes, a stream that was broken off gives what it has.
const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants
const unzip: Codec['unpack'] = (bytes, maxOutputLength) =>
  zlib.unzipSync(bytes, { maxOutputLength, finishFlush: Z_SYNC_FLUSH })

const CODECS = new Map<string, Codec>([
  ['gzip', { pack: zlib.gzipSync, unpack: unzip }],
  ['x-gzip', { pack: zlib.gzipSync, unpack: unzip }],
  ['deflate', { pack: zlib.deflateSync, unpack: unzip }],
  [
    'br',
    {
      pack: (bytes) => zlib.brotliCompressSync(bytes, { params: { [BROTLI_PARAM_QUALITY]: 4 } }),
      unpack: (bytes, maxOutputLength) =>
        zlib.brotliDecompressSync(bytes, { maxOutputLength, finishFlush: BROTLI_OPERATION_FLUSH }),
    },
  ],
])
if ('zstdCompressSync' in zlib)
  CODECS.set('zstd', {
    pack: zlib.zstdCompressSync,
    unpack: (bytes, maxOutputLength) => zlib.zstdDecompressSync(bytes, { maxOutputLength }),
  })

function encodingOf(headers: Pairs, name = 'content-encoding'): string | undefined {
  const encoding = valueOf(headers, name)?.trim().toLowerCase()
  return encoding === 'identity' ? undefined : encoding
}

function unpacked(bytes: Buffer, encoding = '', most = MOST_KEPT_BYTES): Buffer {
  const codec = CODECS.get(encoding)
  if (!codec) throw new Error(`${encoding} is no known encoding`)
  return codec.unpack(bytes, Math.max(1, most))
}

/** Undefined if its headers name an encoding that this Node lacks. */
export function packed(bytes: Buffer, headers: Pairs): Buffer | undefined {
  const encoding = encodingOf(headers)
  return encoding && bytes.length > 0 ? CODECS.get(encoding)?.pack(bytes) : bytes
}

export function framed(message: Buffer): Buffer {
  const frame = Buffer.alloc(FRAME_BYTES)
  frame.writeUInt32BE(message.length, 1)
  return Buffer.concat([frame, message])
}

/** Takes a body as it passes, in bounded memory. */
export class Keeper {
  size = 0
  isCut = false
  /** Of gRPC, the whole ones so far. */
  readonly messages: Buffer[] = []
  readonly #headers: Pairs
  /** Also false once a message could not be read. */
  #isFramed: boolean
  #kept = Buffer.alloc(0)
  #framedTo = 0
  #unpackedBytes = 0

  constructor(headers: Pairs, isGrpc: boolean) {
    this.#headers = headers
    this.#isFramed = isGrpc
  }

  add(chunk: Buffer): void {
    const at = this.size
    this.size += chunk.length
    if (this.isCut) return
    // One growing buffer, since a stream of tiny chunks would cost far more than its bytes.
    if (this.size > this.#kept.length)
      this.#kept = Buffer.concat([this.#kept], Math.max(this.size, Math.min(2 * at, MOST_KEPT_BYTES)))
    chunk.copy(this.#kept, at)
    if (this.size > MOST_KEPT_BYTES) this.#cut()
    else if (this.#isFramed) this.#readFrames()
  }

  content(): Content {
    const bytes = this.#kept.subarray(0, this.size)
    if (this.isCut) return this.#start(bytes)
    if (this.size === 0) return {}
    if (this.#isFramed) return { messages: this.messages.map(bytesFrom) }
    const encoding = encodingOf(this.#headers)
    if (!encoding) return { body: bytesFrom(bytes) }
    try {
      return { body: bytesFrom(unpacked(bytes, encoding)) }
    } catch (error) {
      if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') return this.#start(bytes)
      return { body: bytesFrom(bytes), compressed: true }
    }
  }

  #start(bytes: Buffer): Content {
    const start = bytes.subarray(0, START_BYTES)
    // The cut may fall within a character. What is not text says little, and could hide a secret.
    const body = [0, 1, 2, 3]
      .map((less) => bytesFrom(start.subarray(0, start.length - less)))
      .find((each) => typeof each === 'string')
    return { body, cutFromBytes: this.size }
  }

  #cut(): void {
    this.isCut = true
    this.#kept = Buffer.from(this.#kept.subarray(0, Math.min(this.size, START_BYTES)))
    this.messages.length = 0
  }

  #readFrames(): void {
    while (this.#framedTo + FRAME_BYTES <= this.size) {
      const start = this.#framedTo + FRAME_BYTES
      const end = start + this.#kept.readUInt32BE(this.#framedTo + 1)
      if (end > this.size) return
      let message: Buffer = Buffer.from(this.#kept.subarray(start, end))
      try {
        const room = MOST_KEPT_BYTES - this.#unpackedBytes
        if (this.#kept[this.#framedTo])
          message = unpacked(message, encodingOf(this.#headers, 'grpc-encoding'), room)
      } catch (error) {
        if (codeOf(error) === 'ERR_BUFFER_TOO_LARGE') this.#cut()
        this.#isFramed = false
        return
      }
      this.#unpackedBytes += message.length
      this.#framedTo = end
      if (this.messages.push(message) > MOST_MESSAGES) return this.#cut()
    }
  }
}
