import { createRequire } from 'node:module'
import { pipeline, type Readable, type Transform } from 'node:stream'
import type * as Zlib from 'node:zlib'

export const ENCODINGS = ['gzip', 'deflate', 'br']

/** The media type alone, in lower case. */
export const mediaTypeOf = (header: string | undefined): string =>
  header?.split(';')[0]?.trim().toLowerCase() ?? ''

export const isEncoded = (header: string | undefined): header is string =>
  header !== undefined && header !== '' && header !== 'identity'

function decoderFor(encoding: string): Transform {
  const zlib = createRequire(import.meta.url)('node:zlib') as typeof Zlib
  if (encoding === 'br') return zlib.createBrotliDecompress()
  if (encoding === 'gzip' || encoding === 'x-gzip' || encoding === 'deflate') return zlib.createUnzip()
  throw new Error(`the content encoding "${encoding}" is not supported`)
}

/** A body without its content encoding. An error of the source is an error of the result. */
export function decoded(body: Readable, header: string | undefined): Readable {
  if (!isEncoded(header)) return body
  const encodings = header
    .toLowerCase()
    .split(/\s*,\s*/)
    .toReversed()
  return encodings.reduce<Readable>(
    (source, encoding) => pipeline(source, decoderFor(encoding), () => {}),
    body,
  )
}

export class TooLargeError extends Error {}

/** Calls back with each chunk. Rejects if the body is cut short, or if the callback throws. */
export function readChunks(body: Readable, onChunk: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const cutShort = () => reject(body.errored ?? Object.assign(new Error('aborted'), { code: 'ECONNRESET' }))
    if (body.destroyed) return cutShort()
    const take = (chunk: Buffer) => {
      try {
        onChunk(chunk)
      } catch (error) {
        body.off('data', take).pause()
        reject(error as Error)
      }
    }
    body.on('data', take).on('end', resolve).on('error', reject)
    body.on('close', () => body.readableEnded || cutShort())
  })
}

export const joinChunks = (chunks: Buffer[]): Buffer =>
  chunks.length === 1 && chunks[0] ? chunks[0] : Buffer.concat(chunks)

export async function readWhole(body: Readable, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = []
  let size = 0
  await readChunks(body, (chunk) => {
    if ((size += chunk.length) > limit)
      throw new TooLargeError(`the body is over the limit of ${Math.floor(limit / 1e6)} MB`)
    chunks.push(chunk)
  })
  return joinChunks(chunks)
}
