// All that the rest of Sluice knows of Lua. Values cross as JSON text, so that numbers keep their digits.
import type { ScriptLimits } from '../../../shared/gateway-config.ts'

/** A script's call of a tool. The names are Lua names, and the tool's may be one that does not exist. */
export interface ScriptCall {
  server: string
  tool: string
  arguments: string
  line: number | undefined
  /** Aborts when the script ends or is stopped while the call is open. */
  signal: AbortSignal
  /** While a script only waits for calls that wait for a person, its clock stands still. */
  onWaiting(isWaiting: boolean): void
}

export interface Script {
  source: string
  /** The Lua names of the global tables. */
  servers: string[]
  limits: ScriptLimits
  signal: AbortSignal
  /** Gives the tool result, also one with `isError`. A rejection's message is what `pcall` catches. */
  call(call: ScriptCall): Promise<string>
}

export interface ScriptRunner {
  /** Gives a tool result, with `isError` if the script failed or met a limit. Rejects only when `signal` aborts. */
  run(script: Script): Promise<string>
  close(): Promise<void>
}
