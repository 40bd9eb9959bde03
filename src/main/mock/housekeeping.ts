// The answers that every server owes, and that need no entry.
import { tryParse, type JsonObject } from '../../shared/json-text.ts'
import { objectOr, type Request } from '../protocol/message.ts'
import { LEGACY_REVISIONS, MODERN_REVISION } from '../protocol/eras.ts'
import type { StandIn } from './stand-in.ts'

const ACKNOWLEDGED = new Set(['ping', 'logging/setLevel', 'resources/subscribe', 'resources/unsubscribe'])

export const agreedRevision = ({ params }: Request): string =>
  LEGACY_REVISIONS.find((revision) => revision === params.protocolVersion) ?? LEGACY_REVISIONS[0]

export function ownResult(standIn: StandIn, request: Request, isModern: boolean): object | undefined {
  const { instructions } = standIn.mock.server
  if (isModern)
    return request.method === 'server/discover'
      ? { supportedVersions: [MODERN_REVISION], capabilities: standIn.capabilities(true), instructions }
      : undefined
  if (request.method !== 'initialize') return ACKNOWLEDGED.has(request.method) ? {} : undefined
  return {
    protocolVersion: agreedRevision(request),
    capabilities: standIn.capabilities(false),
    serverInfo: tryParse(standIn.info),
    instructions,
  }
}

/** The part of a `subscriptions/listen` request that the capabilities cover. */
export function acceptedSubscriptions(standIn: StandIn, { params }: Request): JsonObject {
  const { tools, prompts, resources } = standIn.capabilities(true)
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
