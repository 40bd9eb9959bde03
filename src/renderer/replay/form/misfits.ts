// Where a value does not fit its schema. Keywords that are not known here are let be.
import { RE2JS } from 're2js'
import { plural } from '../../../shared/format.ts'
import { canonical } from '../../../shared/json-text.ts'
import { MASK, REDACTED } from '../../../shared/secrets.ts'
import type { Json } from '../../components/json.ts'
import { childrenOf } from '../../servers/parameters.ts'
import { pathTo } from './json-edit.ts'
import type { Schema } from './schema.ts'

export interface Misfit {
  path: string
  message: string
}

/** Alternatives that refer to each other could otherwise be tried without end. */
const MOST_VISITS = 5000
const DEEPEST = 40

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object',
}

export function typeOf({ kind, text }: Json): string {
  if (kind !== 'literal') return kind
  return text === 'null' ? 'null' : text === 'true' || text === 'false' ? 'boolean' : 'number'
}

const hasType = (value: Json, type: string) =>
  type === 'integer'
    ? typeOf(value) === 'number' && !canonical(value.text).includes('e-')
    : typeOf(value) === type

/** A server's pattern runs on RE2, which cannot freeze the window. One that RE2 lacks the syntax for passes. */
function matches(pattern: string, text: string): boolean {
  try {
    return RE2JS.compile(pattern).matcher(text).find()
  } catch {
    return true
  }
}

function limitFault(schema: Schema, value: Json): string | undefined {
  const limit = (keyword: string) => Number(schema.get(keyword)?.text)
  const outside = (size: number, least: string, most: string, noun: string) => {
    if (size < limit(least)) return `Needs at least ${plural(limit(least), noun)}.`
    return size > limit(most) ? `Takes at most ${plural(limit(most), noun)}.` : undefined
  }
  if (value.kind === 'array') return outside(value.size, 'minItems', 'maxItems', 'item')
  if (value.string !== undefined) {
    if (value.string.includes(MASK) || value.string.includes(REDACTED)) return undefined
    const pattern = schema.get('pattern')?.string
    if (pattern !== undefined && !matches(pattern, value.string)) return `Should match ${pattern}`
    return outside(Array.from(value.string).length, 'minLength', 'maxLength', 'character')
  }
  const number = Number(value.text)
  const bounds: [keyword: string, words: string, isBroken: boolean][] = [
    ['minimum', 'at least', number < limit('minimum')],
    ['maximum', 'at most', number > limit('maximum')],
    ['exclusiveMinimum', 'more than', number <= limit('exclusiveMinimum')],
    ['exclusiveMaximum', 'less than', number >= limit('exclusiveMaximum')],
  ]
  const broken = bounds.find(([, , isBroken]) => isBroken)
  return broken && `Should be ${broken[1]} ${schema.get(broken[0])?.text}.`
}

function ownFault(schema: Schema, value: Json): string | undefined {
  const { types, choices } = schema
  if (choices && !choices.some(({ text }) => canonical(text) === canonical(value.text)))
    return choices.length > 6
      ? 'Should be one of the listed values.'
      : `Should be ${choices.map(({ text }) => text).join(' or ')}.`
  if (types.length > 0 && !types.some((type) => hasType(value, type)))
    return `Should be ${types.map((type) => TYPE_NAMES[type] ?? type).join(' or ')}.`
  return limitFault(schema, value)
}

export function misfitsOf(root: Schema, whole: Json): Misfit[] {
  let visits = 0
  function check(schema: Schema, value: Json, path: string, depth: number): Misfit[] {
    if (++visits > MOST_VISITS || depth > DEEPEST || (value.text === 'null' && schema.allowsNull)) return []
    const message = ownFault(schema, value)
    if (message) return [{ path, message }]
    const { variants, properties, required } = schema
    if (variants.length > 0 && variants.every((each) => check(each, value, path, depth + 1).length > 0))
      return [{ path, message: "Fits none of the schema's alternatives." }]

    const isClosed = schema.get('additionalProperties')?.text === 'false' && !schema.get('patternProperties')
    const rest = schema.inner(value.kind === 'array' ? 'items' : 'additionalProperties')
    const missing = value.kind === 'object' ? [...required].filter((name) => !value.get(name)) : []
    return [
      ...missing.map((name) => ({ path: pathTo(path, name), message: 'Is required.' })),
      ...childrenOf(value).flatMap((child) => {
        const at = pathTo(path, child.key)
        const named = typeof child.key === 'string' ? properties.get(child.key) : undefined
        return !named && isClosed && value.kind === 'object'
          ? { path: at, message: 'Is not in the schema.' }
          : check(named ?? rest, child, at, depth + 1)
      }),
    ]
  }
  return check(root, whole, '', 0)
}
