// A JSON schema as the rows of a table.
import { Json } from '../components/json.ts'

export interface Parameter {
  path: string
  type: string
  isRequired: boolean
  description: string
  /** Such as `default: 3`. */
  limits: string[]
}

const DEEPEST = 5
const MOST_ROWS = 500
const DRAWN = [
  'type',
  'description',
  'title',
  'properties',
  'required',
  'items',
  '$ref',
  'anyOf',
  'oneOf',
  'allOf',
  '$schema',
]

/** Zod puts these on every integer, where they say nothing. */
const NO_LIMITS = [`minimum: ${Number.MIN_SAFE_INTEGER}`, `maximum: ${Number.MAX_SAFE_INTEGER}`]

export const childrenOf = (value: Json | undefined): Json[] =>
  value ? Array.from({ length: value.size }, (_, index) => value.at(index)) : []

export function parametersOf(root: Json): Parameter[] {
  const rows: Parameter[] = []

  /** Follows a reference within the schema. */
  function resolved(schema: Json): Json {
    const [start, ...steps] = schema.get('$ref')?.string?.split('/') ?? []
    if (start !== '#') return schema
    const step = (at: Json | undefined, key: string) =>
      at?.get(key.replaceAll('~1', '/').replaceAll('~0', '~'))
    return steps.reduce(step, root) ?? schema
  }

  const variantsOf = (schema: Json) =>
    ['anyOf', 'oneOf', 'allOf'].flatMap((key) => childrenOf(schema.get(key)))

  function typeOf(given: Json, depth: number): string {
    const schema = resolved(given)
    const type = schema.get('type')
    const items = schema.get('items')
    if (depth > 2) return type?.string ?? '…'
    if (type?.string === 'array' && items?.kind === 'object')
      return `${typeOf(items, depth + 1).replace(/^.* .*$/, '($&)')}[]`
    if (type)
      return (
        type.string ??
        childrenOf(type)
          .map(({ display }) => display)
          .join(' | ')
      )
    const variants = new Set(
      variantsOf(schema)
        .slice(0, 20)
        .map((variant) => typeOf(variant, depth + 1)),
    )
    const plain = schema.get('const')?.text ?? (schema.get('enum') ? 'enum' : 'any')
    return [...variants].join(schema.get('allOf') ? ' & ' : ' | ') || plain
  }

  let visits = 0
  function addFields(given: Json, prefix: string, within: Json[]): void {
    const schema = resolved(given)
    if (within.length > DEEPEST || within.includes(schema) || ++visits > 10 * MOST_ROWS) return
    const inner = [...within, schema]
    const required = new Set(childrenOf(schema.get('required')).map(({ display }) => display))
    for (const property of childrenOf(schema.get('properties'))) {
      if (rows.length === MOST_ROWS) return
      const target = resolved(property)
      const path = prefix ? `${prefix}.${property.key}` : String(property.key)
      const keywords = [...new Set([property, target])].flatMap((each) =>
        each.kind === 'object' ? childrenOf(each) : [],
      )
      rows.push({
        path,
        type: typeOf(property, 0),
        isRequired: required.has(String(property.key)),
        description:
          (property.get('description') ?? target.get('description') ?? target.get('title'))?.display ?? '',
        limits: keywords
          .filter(({ key }) => !DRAWN.includes(String(key)))
          .map((keyword) =>
            keyword.key === 'enum'
              ? `one of: ${childrenOf(keyword)
                  .map(({ display }) => display)
                  .join(', ')}`
              : `${keyword.key}: ${keyword.string || keyword.text}`,
          )
          .filter((limit) => !NO_LIMITS.includes(limit)),
      })
      addFields(property, path, inner)
    }
    const items = schema.get('items')
    if (items) addFields(items, `${prefix}[]`, inner)
    for (const variant of variantsOf(schema)) addFields(variant, prefix, inner)
  }

  addFields(root, '', [])
  return rows
}

/** A prompt's arguments are always text. */
export const argumentsOf = (list: Json): Parameter[] =>
  childrenOf(list)
    .slice(0, MOST_ROWS)
    .map((argument) => ({
      path: argument.get('name')?.display ?? '',
      type: 'string',
      isRequired: argument.get('required')?.text === 'true',
      description: argument.get('description')?.display ?? '',
      limits: [],
    }))
