// Makes up a value that fits a JSON Schema. The same schema always gives the same value.
import { unescape } from 'node:querystring'
import { isObject, listOr, scalarText, tryParse, type JsonObject } from '../../shared/json-text.ts'
import { objectOr } from '../protocol/message.ts'
import { compileSchema } from '../system/json-schema.ts'
import { sampleText } from './sample-text.ts'

/** Deeper than this, only what is required is filled in, which ends a recursive schema. */
const FULL_DEPTH = 4
const DEEPEST = 24
const MOST_STEPS = 20_000
const VARIANTS = 6
const CHECK_MS = 1000

const TYPE_HINTS = [
  ['object', ['properties', 'required', 'additionalProperties', 'minProperties']],
  ['array', ['items', 'prefixItems', 'minItems', 'contains']],
  ['number', ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf']],
] as const

const numberOr = (value: unknown, otherwise: number) => (typeof value === 'number' ? value : otherwise)
const rotated = <Item>(items: Item[], by: number) => [
  ...items.slice(by % items.length),
  ...items.slice(0, by % items.length),
]

/** One schema that asks what two do, as far as a sample needs. */
function merged(first: JsonObject, second: JsonObject): JsonObject {
  const both: JsonObject = { ...first, ...second }
  for (const [key, ours] of Object.entries(first)) {
    const theirs = second[key]
    if (theirs === undefined) continue
    if (key === 'required' || key === 'allOf') both[key] = [...listOr(ours), ...listOr(theirs)]
    else if (/^(min|exclusiveMin)/.test(key))
      both[key] = Math.max(Number(scalarText(ours)), Number(scalarText(theirs)))
    else if (/^(max|exclusiveMax)/.test(key))
      both[key] = Math.min(Number(scalarText(ours)), Number(scalarText(theirs)))
    else if (key === 'properties') {
      const [a, b] = [objectOr(ours), objectOr(theirs)]
      const names = Object.keys({ ...a, ...b })
      both[key] = Object.fromEntries(names.map((name) => [name, { allOf: [a[name] ?? {}, b[name] ?? {}] }]))
    }
  }
  return both
}

function sampleNumber(schema: JsonObject, isWhole: boolean, variant: number): number | undefined {
  const above = numberOr(schema.exclusiveMinimum, -Infinity)
  const below = numberOr(schema.exclusiveMaximum, Infinity)
  const low = Math.max(numberOr(schema.minimum, -Infinity), above)
  const high = Math.min(numberOr(schema.maximum, Infinity), below)
  const step = numberOr(schema.multipleOf, 1)
  const start = Math.ceil(Math.min(Math.max(1, low), high) / step)
  const near = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -1, -2].map((offset) => start + offset)
  const between = 'multipleOf' in schema ? [] : [(low + high) / 2]
  return [...[start + variant, ...near].map((count) => count * step), ...between].find(
    (value) =>
      value >= low &&
      value <= high &&
      value > above &&
      value < below &&
      (!isWhole || Number.isInteger(value)),
  )
}

/** Each method gives undefined where it finds no value. */
class Sampler {
  readonly #root: JsonObject
  readonly #fullDepth: number
  #steps = 0

  constructor(root: JsonObject, fullDepth: number) {
    this.#root = root
    this.#fullDepth = fullDepth
  }

  value(given: unknown, name: string, depth: number, variant: number): unknown {
    if (given === false || depth > DEEPEST || ++this.#steps > MOST_STEPS) return undefined
    const { $ref, allOf, ...schema } = objectOr(given)
    const parts = [...(typeof $ref === 'string' ? [this.#resolve($ref)] : []), ...listOr(allOf)]
    // A step through a reference counts a little, so that one that only leads to itself ends too.
    if (parts.length > 0)
      return this.value(parts.map(objectOr).reduce(merged, schema), name, depth + 0.1, variant)
    if ('const' in schema) return schema.const
    if (Array.isArray(schema.enum)) return rotated(schema.enum, variant)[0]
    const union = ['oneOf', 'anyOf'].find((key) => Array.isArray(schema[key]))
    const types = [schema.type ?? []].flat()
    if (union ?? types.length > 1) {
      const { [union ?? 'type']: _, ...common } = schema
      const options = union ? listOr(schema[union]).map(objectOr) : types.map((type) => ({ type }))
      // Null says least, so it comes last, except where it ends a recursion.
      const nullness = (option: JsonObject) =>
        Number(option.type === 'null') * (depth < this.#fullDepth ? 1 : -1)
      for (const option of rotated(options, variant).toSorted((a, b) => nullness(a) - nullness(b))) {
        const value = this.value(merged(common, option), name, depth + 0.1, variant)
        if (value !== undefined) return value
      }
      return undefined
    }
    const [example] = listOr(schema.examples)
    if (example !== undefined && variant === 0) return example
    const type = types[0] ?? TYPE_HINTS.find(([, keys]) => keys.some((key) => key in schema))?.[0]
    if (type === 'object') return this.#object(schema, depth, variant)
    if (type === 'array') return this.#array(schema, name, depth, variant)
    if (type === 'number' || type === 'integer') return sampleNumber(schema, type === 'integer', variant)
    if (type === 'boolean') return variant % 2 === 0
    return type === 'null' ? null : sampleText(schema, name, variant)
  }

  #resolve(reference: string): unknown {
    const keys = reference.split('/').slice(1)
    return keys
      .map((key) => unescape(key).replaceAll('~1', '/').replaceAll('~0', '~'))
      .reduce<unknown>(
        (holder, key) => (Array.isArray(holder) ? holder[Number(key)] : objectOr(holder)[key]),
        this.#root,
      )
  }

  #object(schema: JsonObject, depth: number, variant: number): JsonObject | undefined {
    const properties = objectOr(schema.properties)
    const required = listOr(schema.required).map(scalarText)
    const least = Math.min(numberOr(schema.minProperties, 0), 100)
    const fillers = Array.from({ length: least }, (_, index) => `key${index + 1}`)
    const members = new Map<string, unknown>()
    let room = numberOr(schema.maxProperties, Infinity) - required.length
    for (const name of new Set([...Object.keys(properties), ...required, ...fillers])) {
      const isRequired = required.includes(name)
      const isWanted = members.size < least || (depth < this.#fullDepth && Object.hasOwn(properties, name))
      if (!isRequired && !(isWanted && room-- > 0)) continue
      const own = Object.hasOwn(properties, name) ? properties[name] : schema.additionalProperties
      const value = this.value(own, name, depth + 1, variant)
      if (value !== undefined) members.set(name, value)
      else if (isRequired) return undefined
    }
    return Object.fromEntries(members)
  }

  #array(schema: JsonObject, name: string, depth: number, variant: number): unknown[] | undefined {
    const tuple = listOr(schema.prefixItems ?? schema.items)
    const rest = Array.isArray(schema.items) ? schema.additionalItems : schema.items
    const least = Math.max(numberOr(schema.minItems, 0), Number('contains' in schema))
    const wanted = Math.max(least, tuple.length, Number(depth < this.#fullDepth))
    const items: unknown[] = []
    while (items.length < Math.min(wanted, numberOr(schema.maxItems, Infinity))) {
      const own = tuple[items.length] ?? (schema.contains ? { allOf: [rest, schema.contains] } : rest)
      const value = this.value(own, name, depth + 1, variant + items.length)
      if (value === undefined) return items.length >= least ? items : undefined
      items.push(value)
    }
    return items
  }
}

/** What is wrong with a value. A schema that cannot be used, or takes too long, finds nothing. */
export function checkerOf(schemaText: string, name: string): (value: unknown) => string[] {
  const schema = compileSchema(schemaText)
  return (value) => {
    try {
      return 'misfits' in schema ? schema.misfits(value, name, CHECK_MS) : []
    } catch {
      return []
    }
  }
}

/** Tries fuller values before barer ones, and gives the first that passes validation. */
export function sampleOf(schemaText: string): { value: unknown } | { problem: string } {
  const schema = tryParse(schemaText)
  if (!isObject(schema)) return { problem: 'it is not an object' }
  const check = checkerOf(schemaText, 'the value')
  let problem: string | undefined
  for (const fullDepth of [FULL_DEPTH, 1, 0])
    for (let variant = 0; variant < VARIANTS; variant++) {
      const value = new Sampler(schema, fullDepth).value(schema, '', 0, variant)
      if (value === undefined) continue
      const [misfit] = check(value)
      if (misfit === undefined) return { value }
      problem ??= misfit
    }
  return { problem: problem ?? 'it has no finite value' }
}
