// Secrets in a Protocol Buffers message, found without its schema.
import { DEEPEST_MESSAGE, LENGTH_DELIMITED, wireFields } from '../../../shared/outgoing/protobuf.ts'
import { findSecrets } from '../../../shared/secrets.ts'
import { bytesFrom } from '../bytes.ts'

function overwrite(part: Buffer, depth: number): void {
  const fields = depth < DEEPEST_MESSAGE ? wireFields(part) : undefined
  for (const { wireType, start, end } of fields ?? [])
    if (wireType === LENGTH_DELIMITED) overwrite(part.subarray(start, end), depth + 1)
  // Text can read as a message by chance.
  if ((fields && depth === 0) || typeof bytesFrom(part) !== 'string') return
  for (const { start, end } of findSecrets(part.toString('latin1'))) part.fill('*', start, end)
}

/** Each secret becomes as many stars, so that the lengths around it stay true. */
export function messageWithoutSecrets(message: Buffer): Buffer {
  const copy = Buffer.from(message)
  overwrite(copy, 0)
  return copy
}
