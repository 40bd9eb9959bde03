// A gateway's config once it is read: variables expanded, defaults filled in.
import type { RouteConfig } from './routes.ts'

export interface GatewayServer {
  name: string
  server: RouteConfig['server']
  /** Null allows all. */
  allowedTools: string[] | null
  /** What variables put in its arguments that must not be recorded. */
  secrets?: string[]
}

export interface ScriptLimits {
  /** Time spent waiting for a person does not count. */
  seconds: number
  memoryMegabytes: number
  calls: number
  outputMegabytes: number
}

export const DEFAULT_LIMITS: ScriptLimits = {
  seconds: 60,
  memoryMegabytes: 128,
  calls: 200,
  outputMegabytes: 4,
}

export const DEFAULT_GATEWAY_PORT = 7480

/** A mistake in a config file. Its message never quotes a value. */
export interface ConfigProblem {
  /** Such as `mcpClients.files.args[1]`. Empty for the file as a whole. */
  path: string
  message: string
  line: number | null
  column: number | null
}

export interface GatewayConfig {
  /** Undefined if the file does not say, and has neither host nor port. */
  transport: 'http' | 'stdio' | undefined
  host: string
  /** 0 takes a free one. */
  port: number
  token: string | undefined
  /** `direct` lists every tool as `SERVER__TOOL`, in place of the five. */
  tools: 'lua' | 'direct'
  limits: ScriptLimits
  servers: GatewayServer[]
}
