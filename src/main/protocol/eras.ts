// Takes what belongs to one protocol era off a message, and puts on what another needs.
import { LISTS } from '../../shared/catalogue.ts'
import { arrayOf, fieldsOf, itemsOf, objectOf, unlessEmpty, withFields } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { ERROR_CODES } from './envelope.ts'
import { META_KEYS } from './message.ts'

export const MODERN_REVISION = '2026-07-28'
/** The newest first. */
export const LEGACY_REVISIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const
export const INTERNAL_ERROR = -32_603

const CACHEABLE = new Set<string>([
  'server/discover',
  'resources/read',
  ...Object.values(LISTS).map(({ method }) => method),
])
const RETIRED_CODES: Record<string, number> = {
  '-32002': ERROR_CODES.invalidParams,
  '-32042': INTERNAL_ERROR,
}

/** What a client of 2026-07-28 puts in each request's `_meta`. Both are JSON text. */
export const modernMeta = (info: string, capabilities: string): Record<string, string> => ({
  [META_KEYS.protocolVersion]: JSON.stringify(MODERN_REVISION),
  [META_KEYS.clientCapabilities]: capabilities,
  [META_KEYS.clientInfo]: info,
})

/** For `withFields`: takes all that off again. */
export const NO_MODERN_META = Object.fromEntries(Object.values(META_KEYS).map((key) => [key, undefined]))

export const initializeParams = (clientInfo: string, capabilities: string): string =>
  objectOf({ protocolVersion: `"${LEGACY_REVISIONS[0]}"`, capabilities, clientInfo })

/** What a request is matched on. No arguments and empty arguments are the same call. */
export function bareParams(request: string): string {
  const params = fieldsOf(textAt(request, ['params']))
  for (const key of ['_meta', 'inputResponses', 'requestState']) params.delete(key)
  if (/^(\{\s*\}|null)$/.test(params.get('arguments') ?? '')) params.delete('arguments')
  return objectOf(params)
}

/** Without the members that `resultFor` would add anyway. */
function bareResult(result: string): string {
  const fields = fieldsOf(result)
  const usual = { resultType: '"complete"', ttlMs: '0', cacheScope: '"private"' }
  for (const [key, value] of Object.entries(usual)) if (fields.get(key) === value) fields.delete(key)
  const meta = unlessEmpty(withFields(fields.get('_meta'), { [META_KEYS.serverInfo]: undefined }))
  return withFields(objectOf(fields), { _meta: meta })
}

/** Before 2026-07-28 structured content had to be an object. The text beside it still has the value. */
function withObjectOutput(tool: string): string {
  const schema = fieldsOf(tool).get('outputSchema')
  return schema && textAt(schema, ['type']) !== '"object"'
    ? withFields(tool, { outputSchema: undefined })
    : tool
}

/** `modernInfo` is the server's name and version for a client of 2026-07-28, and undefined for an earlier one. */
export function resultFor(modernInfo: string | undefined, method: string, result: string): string {
  const fields = fieldsOf(result)
  if (modernInfo !== undefined) {
    const cache = { ttlMs: fields.get('ttlMs') ?? '0', cacheScope: fields.get('cacheScope') ?? '"private"' }
    return withFields(result, {
      resultType: fields.get('resultType') ?? '"complete"',
      ...(CACHEABLE.has(method) && fields.get('resultType') !== '"input_required"' && cache),
      _meta: withFields(fields.get('_meta'), { [META_KEYS.serverInfo]: modernInfo }),
    })
  }
  if (CACHEABLE.has(method)) for (const key of ['ttlMs', 'cacheScope']) fields.delete(key)
  if (!fields.get('structuredContent')?.startsWith('{')) fields.delete('structuredContent')
  if (method === 'tools/list' && fields.get('tools')?.startsWith('['))
    fields.set('tools', arrayOf(itemsOf(fields.get('tools')).map(withObjectOutput)))
  return objectOf(fields)
}

export function errorFor(isModern: boolean, error: string): string {
  const code = isModern ? RETIRED_CODES[textAt(error, ['code']) ?? ''] : undefined
  return code === undefined ? error : withFields(error, { code: String(code) })
}

export const failure = (code: number, message: string, data?: object): { error: string } => ({
  error: JSON.stringify({ code, message, data }),
})

/** `id` is undefined for a notification. */
export const messageText = (id: string | undefined, method: string, params: string): string =>
  objectOf({ jsonrpc: '"2.0"', id, method: JSON.stringify(method), params: unlessEmpty(params) })

export function outcomeOf(response: string): { result: string } | { error: string } {
  const fields = fieldsOf(response)
  const error = fields.get('error')
  return error?.startsWith('{') ? { error } : { result: bareResult(fields.get('result') ?? '{}') }
}
