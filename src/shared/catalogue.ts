// What a server offers, in its own words. Definitions stay JSON text, so that numbers keep their digits.
import type { PeerInfo } from './model.ts'

/** Each kind of list, by its key in the result. */
export const LISTS = {
  tools: { method: 'tools/list', identifier: 'name' },
  resources: { method: 'resources/list', identifier: 'uri' },
  resourceTemplates: { method: 'resources/templates/list', identifier: 'uriTemplate' },
  prompts: { method: 'prompts/list', identifier: 'name' },
} as const
export type ListKind = keyof typeof LISTS
export const LIST_KINDS = Object.keys(LISTS) as ListKind[]

export interface Item {
  /** What a request calls it by: a name, a URI or a URI template. */
  name: string
  definition: string
}

export interface Sighting {
  session: string
  call: number
  at: number
}

export interface Listing {
  items: Item[]
  /** The client read it to its last page. */
  isComplete: boolean
  seen: Sighting
}

/** From `initialize` or `server/discover`, or failing both from what other answers said. */
export interface Introduction {
  serverInfo: PeerInfo | null
  protocolVersion: string | null
  instructions: string | null
  /** JSON text. */
  capabilities: string | null
  seen: Sighting | null
}

/** A list that no client asked for is null. */
export type Catalogue = Introduction & Record<ListKind, Listing | null>

export interface Change {
  name: string
  kind: 'changed' | 'added' | 'removed'
  before: string | null
  after: string | null
}

/** Where `scan --format json` writes a list. */
export const keyInScan = (kind: ListKind): string =>
  kind === 'resourceTemplates' ? 'resource_templates' : kind

/** Tells a file from `scan`, even one that no longer parses. */
export const CATALOGUE_START = /^\s*\{\s+"(?:transport|tools)"/
