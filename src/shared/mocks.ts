// The mock files of the data folder.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { PolicyProblem } from './policies.ts'

export interface MockFile {
  /** With its extension. */
  name: string
  file: string
}

export interface MockText extends MockFile {
  text: string
  /** Changes with the file, so that a save can notice an edit made meanwhile. */
  stamp: string
}

export interface MockEntryRow {
  method: string
  /** The tool, prompt or resource. */
  name: string | null
  /** The start of its arguments, secrets masked. */
  summary: string
  outcome: 'result' | 'error' | 'never'
  error: string | null
  delayMs: number
  /** How many it puts to the client first. */
  questions: number
  line: number
}

export interface MockCheck {
  problems: PolicyProblem[]
  /** Null if any problem is an error. */
  entries: MockEntryRow[] | null
  generates: boolean
}

const name = z
  .string()
  .regex(/^[^./\\][^/\\]*\.ya?ml$/i, 'A mock is named by a YAML file in the mocks folder.')

export const mocksApi = {
  'mocks.list': takes(nothing).gives<MockFile[]>(),
  'mocks.read': takes(z.object({ name })).gives<MockText>(),
  'mocks.check': takes(z.object({ text: z.string() })).gives<MockCheck>(),
  /** Rejects a text with errors, and a stamp that is no longer the file's. */
  'mocks.save': takes(z.object({ name, text: z.string(), stamp: z.string() })).gives<MockText>(),
  'mocks.delete': takes(z.object({ name })).gives<null>(),
  /** From a session, or from a server's catalogue. `removed` counts the secrets that were left out. */
  'mocks.create': takes(
    z.union([
      z.object({ session: z.string() }),
      z.object({ server: z.string(), source: z.string().optional() }),
    ]),
  ).gives<MockFile & { removed: number }>(),
}
