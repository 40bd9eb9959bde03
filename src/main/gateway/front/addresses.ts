// What the servers' resources, prompts and tools are called outside the gateway, and the way back.
import { arrayOf, fieldsOf, itemsOf, objectOf, stringAt, withFields } from '../../../shared/json-fields.ts'
import { uniqueNames } from '../../../shared/lua-names.ts'

export const uriPrefix = (server: string): string => `mcp://${encodeURIComponent(server)}/`

export const promptPrefix = (server: string): string => `${server}/`

/** No prefix has a double underscore but at its end, so a name says whose it is whichever servers are up. */
export function toolPrefixes(servers: string[]): Map<string, string> {
  const spell = (name: string) => name.replaceAll(/[^a-z\d-]+/gi, '_').replace(/_$/, '') || 'server'
  return new Map([...uniqueNames(servers, spell)].map(([server, word]) => [server, `${word}__`]))
}

/** The object with `prefix` before the string at `key`. Anything else stays as it is. */
export function withPrefix(object: string, key: string, prefix: string): string {
  const fields = fieldsOf(object)
  const value = fields.get(key)
  if (!value?.startsWith('"')) return object
  return objectOf(fields.set(key, JSON.stringify(prefix).slice(0, -1) + value.slice(1)))
}

/** Changes the member at `key`, or each of its items. */
function within(object: string, key: string, change: (value: string) => string): string {
  const value = fieldsOf(object).get(key)
  if (value === undefined) return object
  return withFields(object, {
    [key]: value.startsWith('[') ? arrayOf(itemsOf(value).map(change)) : change(value),
  })
}

/** The result of a tool, a prompt or a read, with URIs that lead back through the gateway. */
export function withOuterUris(method: string, result: string, server: string): string {
  if (!result.includes('"uri"')) return result
  const resource = (holder: string) => withPrefix(holder, 'uri', uriPrefix(server))
  const block = (each: string) => {
    const type = stringAt(each, 'type')
    if (type === 'resource_link') return resource(each)
    return type === 'resource' ? within(each, 'resource', resource) : each
  }
  if (method === 'resources/read') return within(result, 'contents', resource)
  if (method === 'prompts/get')
    return within(result, 'messages', (message) => within(message, 'content', block))
  return method === 'tools/call' ? within(result, 'content', block) : result
}
