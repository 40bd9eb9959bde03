import { isUtf8 } from 'node:buffer'
import type { Bytes } from '../../shared/outgoing/bytes.ts'
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'

/** Of one call's request, or its response. The rest is passed on, but not kept. */
export const MOST_KEPT_BYTES = 16_000_000

const CONTROL = /[^\P{Cc}\t\n\r]/u

export function bytesFrom(buffer: Buffer): Bytes {
  const text = isUtf8(buffer) ? buffer.toString() : undefined
  return text === undefined || CONTROL.test(text) ? { base64: buffer.toString('base64') } : text
}

export const bufferFrom = (bytes: Bytes): Buffer =>
  typeof bytes === 'string' ? Buffer.from(bytes) : Buffer.from(bytes.base64, 'base64')

export const bytesWithoutSecrets = (bytes: Bytes): Bytes =>
  typeof bytes === 'string' ? maskSecrets(bytes, REDACTED) : bytes
