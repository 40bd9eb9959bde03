// From values to the bytes of RESP.
import type { Bytes } from '../../../shared/outgoing/bytes.ts'
import type { Pairs, Reply } from '../../../shared/outgoing/redis.ts'
import { bufferFrom } from '../bytes.ts'

export type Version = 2 | 3

export const pairsIn = (map: Record<string, Reply> | Pairs): Pairs =>
  Array.isArray(map) ? map : Object.entries(map)

/** A type that RESP2 lacks becomes what Redis sends in its place. */
export function encoded(reply: Reply, version: Version): Buffer {
  const isNew = version === 3
  const parts: Buffer[] = []
  const line = (type: string, text: string | number = '') =>
    parts.push(Buffer.from(`${type}${String(text).replaceAll(/[\r\n]/g, ' ')}\r\n`))
  const blob = (type: string, bytes: Bytes, prefix = '') => {
    const buffer = bufferFrom(bytes)
    line(type, prefix.length + buffer.length)
    return parts.push(Buffer.from(prefix, 'latin1'), buffer, Buffer.from('\r\n'))
  }
  const list = (type: string, items: Reply[], length = items.length) => {
    line(isNew ? type : '*', isNew ? length : items.length)
    for (const item of items) write(item)
  }
  const numeric = (type: string, text: string | number) =>
    isNew ? line(type, text) : blob('$', String(text))

  function write(value: Reply): unknown {
    if (value === null) return line(isNew ? '_' : '$-1')
    if (typeof value === 'string') return blob('$', value)
    if (typeof value === 'number') return Number.isSafeInteger(value) ? line(':', value) : numeric(',', value)
    if (typeof value === 'boolean') return isNew ? line('#', value ? 't' : 'f') : line(':', Number(value))
    if (Array.isArray(value)) return list('*', value)
    if ('base64' in value) return blob('$', value)
    if ('status' in value) return line('+', value.status)
    if ('error' in value) return line('-', value.error)
    if ('blobError' in value) return isNew ? blob('!', value.blobError) : line('-', value.blobError)
    if ('integer' in value) return line(':', value.integer)
    if ('double' in value) return numeric(',', value.double)
    if ('bigNumber' in value) return numeric('(', value.bigNumber)
    if ('verbatim' in value)
      return isNew ? blob('=', value.verbatim, `${value.format ?? 'txt'}:`) : blob('$', value.verbatim)
    if ('nullArray' in value) return line(isNew ? '_' : '*-1')
    if ('set' in value) return list('~', value.set)
    if ('push' in value) return list('>', value.push)
    const pairs = 'map' in value ? pairsIn(value.map) : value.attributes
    if ('map' in value) return list('%', pairs.flat(), pairs.length)
    if (isNew) list('|', pairs.flat(), pairs.length)
    return write(value.value)
  }

  write(reply)
  return Buffer.concat(parts)
}
