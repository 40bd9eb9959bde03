// What a logger around the Python SDK's client writes: its method calls, and its result objects dumped as JSON.
import { arrayOf, entriesOf, itemsOf, objectOf } from '../../shared/json-fields.ts'
import { replaceTokens, textAt } from '../../shared/json-text.ts'

/** The wire method, and the parameters in the order in which they may be passed by position. */
export const PYTHON_METHODS = new Map<string, [method: string, ...parameters: string[]]>([
  ['list_tools', ['tools/list', 'cursor']],
  ['call_tool', ['tools/call', 'name', 'arguments']],
  ['list_resources', ['resources/list', 'cursor']],
  ['list_resource_templates', ['resources/templates/list', 'cursor']],
  ['read_resource', ['resources/read', 'uri']],
  ['subscribe_resource', ['resources/subscribe', 'uri']],
  ['unsubscribe_resource', ['resources/unsubscribe', 'uri']],
  ['list_prompts', ['prompts/list', 'cursor']],
  ['get_prompt', ['prompts/get', 'name', 'arguments']],
  ['set_logging_level', ['logging/setLevel', 'level']],
  ['send_ping', ['ping']],
  ['send_roots_list_changed', ['notifications/roots/list_changed']],
])
/** Where a logger kept only the list of a result. */
const LIST_NAMES = new Map([
  ['tools/list', 'tools'],
  ['resources/list', 'resources'],
  ['prompts/list', 'prompts'],
  ['resources/read', 'contents'],
  ['tools/call', 'content'],
])
/** These hold the server's own data, where a null or a `_type` means something. */
const FREE_FORM = new Set(['structuredContent', 'inputSchema', 'outputSchema', '_meta', 'experimental'])
const DEEPEST_MODEL = 16

/** From the positional and keyword arguments, without those that never reach the wire, such as a time-out. */
export function paramsOf(line: string, parameters: string[]): string {
  return objectOf(
    parameters.map((name, index) => {
      const value = textAt(line, ['kwargs', name]) ?? textAt(line, ['args', index])
      return [name, value === 'null' ? undefined : value] as const
    }),
  )
}

const wireName = (field: string) =>
  field === 'meta'
    ? '_meta'
    : field.replaceAll(/(?<=[a-z])_([a-z])/g, (_, letter: string) => letter.toUpperCase())

/** A dumped model as it was on the wire: without its class name, and without the fields that were never set. */
function undump(json: string, depth: number): string {
  if (depth > DEEPEST_MODEL || !/^[[{]/.test(json)) return json
  if (json.startsWith('[')) return arrayOf(itemsOf(json).map((item) => undump(item, depth + 1)))
  return objectOf(
    entriesOf(json)
      .filter(([key, value]) => key !== '_type' && value !== 'null')
      .map(([key, value]) => {
        const name = wireName(key)
        return [name, FREE_FORM.has(name) ? value : undump(value, depth + 1)] as const
      }),
  )
}

export function resultOf(dumped: string, method: string): string {
  const list = dumped.startsWith('[') && LIST_NAMES.get(method)
  return list ? `{"${list}":${undump(dumped, 0)}}` : undump(dumped, 0)
}

/** Python writes numbers that JSON does not have. On the wire they would have been null. */
export const withoutNaN = (line: string): string =>
  /NaN|Infinity/.test(line)
    ? replaceTokens(line, /"|NaN|-?Infinity/g, (token) => (token.startsWith('"') ? token : 'null'))
    : line
