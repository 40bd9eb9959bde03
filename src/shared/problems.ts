// Findings across sessions, as the window shows them.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { Finding } from './findings.ts'

/** One fault of one server, in however many sessions. Its wording is that of the latest. */
export interface Problem extends Pick<
  Finding,
  'server' | 'code' | 'severity' | 'title' | 'message' | 'lastAt'
> {
  /** The findings' subjects, for searching. */
  subjects: string
  sessions: number
  count: number
  /** Found in a session that runs, or that no later one of the server has followed. */
  isCurrent: boolean
}

export interface Overview {
  /** The current ones first, then by severity, then the latest. */
  problems: Problem[]
  /** What is wrong now, and deserves attention unasked. The gravest first. */
  pressing: Finding[]
}

export const problemsApi = {
  'problems.overview': takes(nothing).gives<Overview>(),
  /** The latest first. */
  'problems.findings': takes(z.object({ server: z.string(), code: z.string() })).gives<Finding[]>(),
}
