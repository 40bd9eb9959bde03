// What the window knows about policies.
import type { CallRow } from './model.ts'

export interface PolicyProblem {
  severity: 'error' | 'warning'
  message: string
  /** Counted from 1. The end is exclusive. */
  line: number
  column: number
  endLine: number
  endColumn: number
}

/** A policy file of the data folder, which need not exist yet. */
export interface PolicyFile {
  /** Null for the one that applies to every server. */
  server: string | null
  file: string
  exists: boolean
  errors: number
}

export interface PolicyText extends PolicyFile {
  text: string
  /** Changes with the file, so that a save can notice an edit made meanwhile. */
  stamp: string
}

export interface Quota {
  server: string
  /** Null for a counter that all tools share. */
  tool: string | null
  rule: string
  /** Money is in microdollars. */
  unit: 'count' | 'money'
  used: number
  limit: number
  window: 'minute' | 'hour' | 'day'
  resetsAt: number
}

export interface DryRun {
  /** How many recorded tool calls were judged: the newest, up to a limit. */
  judged: number
  denied: number
  held: number
  /** The first of those, oldest first. */
  stopped: { call: CallRow; outcome: 'denied' | 'held'; rule: string; message: string }[]
}

export interface ToolInfo {
  name: string
  description: string | null
  /** JSON text. */
  inputSchema: string | null
  readOnly: boolean
}
