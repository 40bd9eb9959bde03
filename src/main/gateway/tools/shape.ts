// A value's shape, as the paths by which a script reaches its parts.
import { plural } from '../../../shared/format.ts'
import { fieldsOf, itemsOf } from '../../../shared/json-fields.ts'
import { luaKey } from '../../../shared/lua-names.ts'
import { clipped } from './describe.ts'

const DEEPEST = 10
const MOST_ITEMS = 100
const MOST_LINES = 100
const LONGEST_SAMPLE = 80

function kindOf(json: string): string {
  if (json.startsWith('{')) return 'table'
  if (json.startsWith('[')) return 'array'
  if (json.startsWith('"')) return 'string'
  if (json === 'null') return 'null'
  return json === 'true' || json === 'false' ? 'boolean' : 'number'
}

function sampleOf(json: string | undefined): string {
  if (json === undefined || json.startsWith('{')) return ''
  if (json.startsWith('[')) return `, ${plural(itemsOf(json).length, 'item')}`
  return `, such as ${clipped(json, LONGEST_SAMPLE)}`
}

/** `values` are all that were found at the path, one from each item of the arrays above it. */
function* linesOf(path: string, values: string[], isOptional: boolean, depth: number): Generator<string> {
  const kinds = [...new Set(values.map(kindOf)), ...(isOptional ? ['nil'] : [])]
  yield `${path}: ${kinds.join(' or ')}${sampleOf(values.find((value) => value !== 'null'))}`
  if (depth === DEEPEST) return
  const items = values.flatMap((value) => itemsOf(value).slice(0, MOST_ITEMS)).slice(0, MOST_ITEMS)
  if (items.length > 0) yield* linesOf(`${path}[i]`, items, false, depth + 1)
  const tables = values.filter((value) => value.startsWith('{')).map(fieldsOf)
  for (const name of new Set(tables.flatMap((table) => [...table.keys()]))) {
    const key = luaKey(name)
    const found = tables.flatMap((table) => table.get(name) ?? [])
    yield* linesOf(path + (key === name ? `.${key}` : key), found, found.length < tables.length, depth + 1)
  }
}

export function shapeOf(json: string): string {
  const lines: string[] = []
  for (const line of linesOf('r', [json.trim()], false, 0)) {
    if (lines.length === MOST_LINES) return [...lines, '… and more'].join('\n')
    lines.push(line)
  }
  return lines.join('\n')
}
