import { isUtf8 } from 'node:buffer'
import type { Bytes } from '../../shared/outgoing/bytes.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'

/** Of one call's request, or its response. The rest is passed on, but not kept. */
export const MOST_KEPT_BYTES = 16_000_000

/** Whether only a part of it was kept. */
export function isCut({
  request,
  response = {},
}: {
  request: Exchange['request']
  response?: object
}): boolean {
  const results = 'results' in response && Array.isArray(response.results) ? response.results : []
  return [request, response, ...results].some(
    (part: { cutFromBytes?: number; cutFromRows?: number }) =>
      (part.cutFromBytes ?? part.cutFromRows) !== undefined,
  )
}

const CONTROL = /[^\P{Cc}\t\n\r]/u

export function bytesFrom(buffer: Buffer): Bytes {
  const text = isUtf8(buffer) ? buffer.toString() : undefined
  return text === undefined || CONTROL.test(text) ? { base64: buffer.toString('base64') } : text
}

export const bufferFrom = (bytes: Bytes): Buffer =>
  typeof bytes === 'string' ? Buffer.from(bytes) : Buffer.from(bytes.base64, 'base64')

export const bytesWithoutSecrets = (bytes: Bytes): Bytes =>
  typeof bytes === 'string' ? maskSecrets(bytes, REDACTED) : bytes
