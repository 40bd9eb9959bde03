import { isObject } from '../json-text.ts'
import type { Bytes } from './bytes.ts'

/**
 * A copy of a JSON value with each string changed. `change` also gets what `twin` has in the same place. Binary
 * data is left alone, since a change would spoil its Base64.
 */
export function mapStrings<Value>(
  value: Value,
  change: (text: string, twin: unknown) => string,
  twin?: unknown,
): Value {
  const inner = (item: unknown, key: string | number) =>
    mapStrings(item, change, typeof twin === 'object' ? (twin as Record<string, unknown>)?.[key] : undefined)
  if (typeof value === 'string') return change(value, twin) as Value
  if (Array.isArray(value)) return value.map(inner) as Value
  if (!isObject(value) || isBinary(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inner(item, key)])) as Value
}

export const isBinary = (value: unknown): value is { base64: string } =>
  isObject(value) && typeof value.base64 === 'string' && Object.keys(value).length === 1

/** At most about `limit` of them. */
export function firstBytes(bytes: Bytes, limit: number): Uint8Array {
  if (typeof bytes === 'string') return new TextEncoder().encode(bytes.slice(0, limit))
  const base64 = bytes.base64.slice(0, Math.ceil(limit / 3) * 4)
  // One that was cut short may end anywhere.
  const binary = atob(base64.slice(0, base64.length - (base64.length % 4)))
  return Uint8Array.from(binary, (character) => character.charCodeAt(0))
}
