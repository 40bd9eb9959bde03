// Servers by name: what each offers, how its tools are used, and what has changed.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { Catalogue, Change } from './catalogue.ts'

export const TOKEN_ENCODING = 'o200k_base'

export interface ServerRow {
  name: string
  isLive: boolean
  /** Null if no client has listed them. */
  tools: number | null
  /** Those that wait to be accepted, over all its sources. */
  changes: number
  /** The commands and URLs that have gone by this name, the last to list its tools first. */
  sources: { source: string; changes: number }[]
  /** Why its tools cannot be compared with the accepted ones. */
  problem: string | null
}

export interface PendingChange extends Change {
  /** Stands for exactly this change, so that nothing is accepted unseen. */
  stamp: string
}

export interface ServerDetail {
  source: string
  catalogue: Catalogue
  changes: PendingChange[]
}

export interface TokenCount {
  tokens: number
  /** Only a part of the text was counted, and the rest scaled from it. */
  isScaled: boolean
}

export interface ToolUsage {
  name: string
  calls: number
  errors: number
  /** Of the calls that the server answered, less the time held for a person. */
  medianMs: number | null
  p95Ms: number | null
  /** `mean` is of the `counted` among `count`. Null until some are counted. */
  results: { count: number; counted: number; mean: number; isScaled: boolean; hasMedia: boolean } | null
}

export interface ServerUsage {
  tools: ToolUsage[]
  /** The figures are unfinished. Ask again. */
  isCounting: boolean
}

export interface LatencyPoint {
  at: number
  ms: number
  isError: boolean
}

const server = z.string()
/** By default the first of the server's `sources`. */
const source = z.string().optional()

export const serversApi = {
  /** In order of name. A server's first listing is accepted on the way. */
  'servers.list': takes(nothing).gives<ServerRow[]>(),
  'servers.get': takes(
    z.object({ server, source, reveal: z.boolean().default(false) }),
  ).gives<ServerDetail>(),
  /** The tokens of each tool's definition, and of the instructions. */
  'servers.cost': takes(z.object({ server, source })).gives<{
    tools: ({ name: string } & TokenCount)[]
    instructions: TokenCount
  }>(),
  /** Over all stored sessions of that name. */
  'servers.usage': takes(z.object({ server })).gives<ServerUsage>(),
  /** The latest calls that `servers.usage` has counted, oldest first. */
  'servers.latency': takes(z.object({ server, tool: z.string() })).gives<LatencyPoint[]>(),
  /** Rejects, and accepts none, if a tool has changed again since its stamp was given. */
  'servers.accept': takes(z.object({ server, source, stamps: z.array(z.string()).min(1) })).gives<null>(),
}
