// What may be written at a place in a policy, by its JSON schema and the tools that the server has listed.
import { isObject, listOr, tryParse, type JsonObject } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import type { Path, Place } from './yaml-place.ts'

export interface Vocabulary {
  schema: JsonObject
  tools: ToolInfo[]
}

export interface Suggestion {
  name: string
  kind: 'key' | 'value'
  /** What goes on the lines below a key. */
  opens?: 'object' | 'array'
  description?: string
}

const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {})

/** A schema, with all that it refers to or offers as a choice. */
function expand(root: JsonObject, schema: unknown): JsonObject[] {
  if (!isObject(schema)) return []
  const steps = typeof schema.$ref === 'string' ? schema.$ref.split('/').slice(1) : []
  const target = steps.length > 0 && steps.reduce((within, step) => objectOf(within[step]), root)
  const parts = [target, ...[schema.anyOf, schema.oneOf, schema.allOf].flatMap(listOr)]
  return [schema, ...parts.flatMap((part) => expand(root, part))]
}

function schemasAt(root: JsonObject, path: Path): JsonObject[] {
  const child = (schema: JsonObject, step: string | 0) =>
    step === 0 ? schema.items : (objectOf(schema.properties)[step] ?? schema.additionalProperties)
  return path.reduce(
    (schemas, step) => schemas.flatMap((schema) => expand(root, child(schema, step))),
    expand(root, root),
  )
}

const descriptionIn = (schemas: JsonObject[]) =>
  schemas.map(({ description }) => description).find((text) => typeof text === 'string')

export function describe({ schema, tools }: Vocabulary, path: Path): string | undefined {
  const tool =
    path.length === 2 && path[0] === 'tools' ? tools.find(({ name }) => name === path[1]) : undefined
  return tool?.description ?? descriptionIn(schemasAt(schema, path))
}

function keysAt(vocabulary: Vocabulary, path: Path): Suggestion[] {
  const { schema, tools } = vocabulary
  const names = schemasAt(schema, path).flatMap(({ properties }) => Object.keys(objectOf(properties)))
  if (path.join() === 'tools') names.push(...tools.map(({ name }) => name), '*')
  return [...new Set(names)].map((name) => ({
    name,
    kind: 'key',
    opens: schemasAt(schema, [...path, name])
      .flatMap(({ type }) => type)
      .find((type) => type === 'object' || type === 'array'),
    description: describe(vocabulary, [...path, name]),
  }))
}

function valuesAt({ schema, tools }: Vocabulary, path: Path): Suggestion[] {
  const values = new Map<string, string | undefined>()
  for (const each of schemasAt(schema, path)) {
    const flags = each.type === 'boolean' ? [true, false] : []
    for (const value of [each.const, ...listOr(each.enum), ...listOr(each.examples), ...flags])
      if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean')
        values.set(String(value), undefined)
  }
  if (path.at(-1) === 0 && ['hide', 'except'].includes(String(path.at(-2))))
    for (const { name, description } of tools) values.set(name, description ?? undefined)
  if (path.at(-1) === 'path' || path.at(-1) === 'increment_from')
    for (const { inputSchema } of tools.filter(({ name }) => path[1] === '*' || name === path[1]))
      for (const [name, argument] of Object.entries(
        objectOf(objectOf(tryParse(inputSchema ?? '')).properties),
      ))
        values.set(`args.${name}`, descriptionIn([objectOf(argument)]))
  return [...values].map(([name, description]) => ({ name, kind: 'value', description }))
}

export const suggest = (vocabulary: Vocabulary, { path, expects }: Place): Suggestion[] => [
  ...(expects === 'value' ? [] : keysAt(vocabulary, path)),
  ...(expects === 'key' ? [] : valuesAt(vocabulary, path)),
]
