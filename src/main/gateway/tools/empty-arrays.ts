// In Lua `{}` is both an empty object and an empty array. The tool's schema says which one was meant.
import { arrayOf, fieldsOf, itemsOf, objectOf } from '../../../shared/json-fields.ts'
import { tryParse, type JsonObject } from '../../../shared/json-text.ts'
import { objectOr } from '../../protocol/message.ts'

const DEEPEST = 20

/** Every schema that may apply to a value: the given ones, what they refer to, and their variants. */
function alternatives(given: unknown[], root: JsonObject): JsonObject[] {
  const found = new Set(given.map(objectOr))
  for (const { $ref, anyOf, oneOf, allOf } of found) {
    const [start, ...steps] = typeof $ref === 'string' ? $ref.split('/') : []
    if (start === '#') found.add(steps.reduce((at, step) => objectOr(at[step]), root))
    for (const variant of [anyOf, oneOf, allOf].flat()) if (variant) found.add(objectOr(variant))
  }
  return [...found]
}

function fitted(value: string, given: unknown[], root: JsonObject, depth: number): string {
  if (given.length === 0 || depth === DEEPEST || !value.includes('{}')) return value
  const schemas = alternatives(given, root)
  const inner = (text: string, pick: (schema: JsonObject) => unknown) =>
    fitted(text, schemas.map(pick).filter(Boolean), root, depth + 1)
  if (value === '{}') {
    const types = schemas.flatMap(({ type }) => type)
    return types.includes('array') && !types.includes('object') ? '[]' : value
  }
  if (value.startsWith('[')) return arrayOf(itemsOf(value).map((item) => inner(item, ({ items }) => items)))
  if (!value.startsWith('{')) return value
  const fields = fieldsOf(value)
  for (const [key, member] of fields)
    fields.set(
      key,
      inner(member, (schema) => objectOr(schema.properties)[key] ?? schema.additionalProperties),
    )
  return objectOf(fields)
}

/** The arguments, with `[]` for each `{}` in whose place the tool takes an array and no object. */
export function withEmptyArrays(input: string, definition: string): string {
  if (!input.includes('{}', 1)) return input
  const schema = objectOr(objectOr(tryParse(definition)).inputSchema)
  return fitted(input, [schema], schema, 0)
}
