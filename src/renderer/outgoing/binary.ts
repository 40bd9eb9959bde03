import type { Bytes } from '../../shared/outgoing/bytes.ts'
import { findSecrets } from '../../shared/secrets.ts'

const LINE_BYTES = 16

export const sizeOf = (bytes: Bytes): number =>
  typeof bytes === 'string'
    ? new TextEncoder().encode(bytes).length
    : Math.floor((bytes.base64.length - (/=*$/.exec(bytes.base64.slice(-2))?.[0].length ?? 0)) * 0.75)

/** The service masks text, and cannot see into base64. Each byte of a secret becomes a star, so lengths hold. */
export function starred(bytes: Uint8Array): { bytes: Uint8Array; secrets: number } {
  const text = Array.from(bytes, (byte) => (byte < 32 || byte > 126 ? '\n' : String.fromCharCode(byte)))
  const spans = findSecrets(text.join(''))
  const copy = bytes.slice()
  for (const { start, end } of spans) copy.fill('*'.charCodeAt(0), start, end)
  return { bytes: copy, secrets: spans.length }
}

export function hexDump(bytes: Uint8Array): string {
  return Array.from({ length: Math.ceil(bytes.length / LINE_BYTES) }, (_, line) => {
    const part = [...bytes.subarray(line * LINE_BYTES, (line + 1) * LINE_BYTES)]
    const hex = part.map((byte) => byte.toString(16).padStart(2, '0')).join(' ')
    const text = part.map((byte) => (byte < 32 || byte > 126 ? '.' : String.fromCharCode(byte))).join('')
    return `${(line * LINE_BYTES).toString(16).padStart(5, '0')}  ${hex.padEnd(LINE_BYTES * 3)} ${text}`
  }).join('\n')
}
