// The gateway that the app hosts, and the scripts that are tried in its window.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { GatewayConfig } from './gateway-config.ts'

export interface HostedTool {
  name: string
  luaName: string
  /** JSON text, secrets masked. */
  definition: string
}

export interface HostedServer {
  name: string
  luaName: string
  /** `idle` until the window asks about it. */
  state: 'idle' | 'starting' | 'ready' | 'failed'
  problem: string | null
  tools: HostedTool[]
  /** An estimate for all its tools' definitions. Null until they are counted. */
  tokens: number | null
}

export interface GatewayStatus {
  state: 'stopped' | 'starting' | 'running' | 'stopping' | 'failed'
  /** Why it could not start, or why it died. */
  problem: string | null
  url: string | null
  /** Clients at that URL must send the config's `token`. */
  needsToken: boolean
  /** The setup has changed since it started. */
  isOutdated: boolean
  tools: GatewayConfig['tools']
  servers: HostedServer[]
  /** An estimate for the five tools and the instructions. Null until they are counted. */
  ownTokens: number | null
  /** Why the counting failed. */
  tokensProblem: string | null
  /** The recorded session in which the window's scripts run. */
  session: string | null
}

export const STOPPED_GATEWAY: GatewayStatus = {
  state: 'stopped',
  problem: null,
  url: null,
  needsToken: false,
  isOutdated: false,
  tools: 'lua',
  servers: [],
  ownTokens: null,
  tokensProblem: null,
  session: null,
}

const run = z.object({ id: z.string() })

export const gatewayApi = {
  /** Starts nothing. */
  'gateway.status': takes(nothing).gives<GatewayStatus>(),
  /** Starts it afresh if it runs, and is remembered for the next launch. A failure to start is its `problem`. */
  'gateway.start': takes(nothing).gives<GatewayStatus>(),
  'gateway.stop': takes(nothing).gives<GatewayStatus>(),
  /** Asks the running gateway's servers for their tools, or one again. The answers come as events. */
  'gateway.survey': takes(z.object({ server: z.string().optional() })).gives<null>(),
  /** Gives the tool result as JSON text, secrets masked, or null if it was cancelled. `id` is the caller's own. */
  'gateway.run': takes(run.extend({ script: z.string() })).gives<string | null>(),
  'gateway.cancel': takes(run).gives<null>(),
}

export type GatewayMethod = keyof typeof gatewayApi

export interface GatewayEvents {
  gateway: GatewayStatus
  /** From the gateway's worker to its host, which ends them if the worker dies. No page hears it. */
  gatewayProcesses: number[]
}
