// The answers that every server owes, whatever else it does.
import { objectOf, unlessEmpty, withFields } from '../../shared/json-fields.ts'
import { isObject, tryParse, type JsonObject } from '../../shared/json-text.ts'
import { ERROR_CODES, statelessVersionOf } from './envelope.ts'
import { failure, LEGACY_REVISIONS, MODERN_REVISION } from './eras.ts'
import { META_KEYS, metaOf, objectOr, type Request } from './message.ts'

const ACKNOWLEDGED = new Set(['ping', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe'])

/** Only these may be answered with `input_required`. */
export const METHODS_WITH_ROUNDS = new Set(['tools/call', 'prompts/get', 'resources/read'])

/** What a server says of itself. */
export interface Presentation {
  /** Its name and version, as JSON text. */
  readonly info: string
  readonly instructions: string | undefined
  capabilities(isModern: boolean): JsonObject
}

export const agreedRevision = ({ params }: Request): string =>
  LEGACY_REVISIONS.find((revision) => revision === params.protocolVersion) ?? LEGACY_REVISIONS[0]

export function ownResult(server: Presentation, request: Request, isModern: boolean): object | undefined {
  const { instructions } = server
  if (isModern)
    return request.method === 'server/discover'
      ? { supportedVersions: [MODERN_REVISION], capabilities: server.capabilities(true), instructions }
      : undefined
  if (request.method !== 'initialize') return ACKNOWLEDGED.has(request.method) ? {} : undefined
  return {
    protocolVersion: agreedRevision(request),
    capabilities: server.capabilities(false),
    serverInfo: tryParse(server.info),
    instructions,
  }
}

/** The part of a `subscriptions/listen` request that the capabilities cover. */
export function acceptedSubscriptions(server: Presentation, { params }: Request): JsonObject {
  const { tools, prompts, resources } = server.capabilities(true)
  const offered: JsonObject = {
    toolsListChanged: objectOr(tools).listChanged,
    promptsListChanged: objectOr(prompts).listChanged,
    resourcesListChanged: objectOr(resources).listChanged,
    resourceSubscriptions: objectOr(resources).subscribe,
  }
  return Object.fromEntries(
    Object.entries(objectOr(params.notifications)).filter(([kind]) => offered[kind] === true),
  )
}

/** The params of a notification that belongs to the `subscriptions/listen` request `id`. */
export const inSubscription = (id: string, params: string): string =>
  withFields(params, { _meta: objectOf({ [META_KEYS.subscriptionId]: id }) })

/** Why a request that names its own revision cannot be served. */
export function refusalOf(request: Request): { error: string } | undefined {
  const requested = statelessVersionOf(request)
  if (requested !== MODERN_REVISION)
    return failure(ERROR_CODES.unsupportedVersion, 'Unsupported protocol version', {
      supported: [MODERN_REVISION],
      requested,
    })
  return isObject(metaOf(request.params)[META_KEYS.clientCapabilities])
    ? undefined
    : failure(ERROR_CODES.invalidParams, `params._meta must have "${META_KEYS.clientCapabilities}".`)
}

export function inputRequired(
  questions: { key: string; method: string; params: string }[],
  state: string,
): { result: string } {
  const requests = questions.map(({ key, method, params }): [string, string] => [
    key,
    objectOf({
      method: JSON.stringify(method),
      params: unlessEmpty(withFields(params, { elicitationId: undefined })),
    }),
  ])
  return {
    result: objectOf({
      resultType: '"input_required"',
      inputRequests: objectOf(new Map(requests)),
      requestState: JSON.stringify(state),
    }),
  }
}
