// What diagnosis found wrong in a session.
import { z } from 'zod'
import { takes } from './api-call.ts'
import type { Severity, Side } from './model.ts'

export interface Evidence {
  /** Such as "Last stderr". */
  label: string
  /** Secrets masked. */
  text: string
}

/** One fault of one session, however often it happened. All but `count` and `lastAt` tell of the first time. */
export interface Finding {
  session: string
  /** The session's `name`. */
  server: string
  /** Stable: scripts depend on it. */
  code: string
  /** Tells apart findings with one code, such as by their tool. May be empty. */
  subject: string
  severity: Severity
  title: string
  /** Who must change, where that is known. */
  side: Side | null
  message: string
  fix: string
  evidence: Evidence[]
  call: number | null
  frame: number | null
  count: number
  firstAt: number
  lastAt: number
}

export const findingsApi = {
  /** Of one session or of all: the gravest first, then the latest. */
  'findings.list': takes(
    z.object({ session: z.string().optional(), limit: z.number().int().min(1).max(1000).default(1000) }),
  ).gives<Finding[]>(),
  /** Their `message` and `evidence` are about this call. */
  'findings.ofCall': takes(z.object({ id: z.number().int() })).gives<Finding[]>(),
}
