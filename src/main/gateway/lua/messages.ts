// What a run and its worker say to each other.
import type { ScriptLimits } from '../../../shared/gateway-config.ts'

export const MEGABYTE = 1024 * 1024

export interface Job {
  source: string
  servers: string[]
  limits: ScriptLimits
}

/** A tool result, or why there is none. */
export type Answer = { result: string } | { rejection: string }

export type Limit = 'seconds' | 'memory' | 'calls' | 'result' | 'arguments' | 'source'

export interface Failure {
  message: string
  line: number | undefined
}

export interface Ending {
  /** A tool result. */
  result?: string
  failure?: Failure
}

export type Report =
  | { type: 'call'; id: number; server: string; tool: string; arguments: string; line: number | undefined }
  /** The worker blocks until it is sent that call's `Answer`. */
  | { type: 'await'; id: number }
  | { type: 'print'; text: string }
  /** The worker blocks until it is terminated, so no `pcall` sees a limit. */
  | { type: 'limit'; limit: Limit; line: number | undefined }
  | { type: 'end'; ending: Ending; isReusable: boolean }

/** The cells of the memory that the two share. `line` is where the script was last seen. */
export const CELL = { answers: 0, line: 1 }
