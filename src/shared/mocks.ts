// Mock files: those of the data folder, and those of outgoing calls that were saved elsewhere.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'
import type { OutgoingDetail } from './model.ts'
import type { Protocol } from './outgoing/protocols.ts'
import type { PolicyProblem } from './policies.ts'

export interface MockFile {
  kind: 'mcp' | 'outgoing'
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

/** An outgoing call, secrets masked. */
export interface MockCallRow {
  index: number
  protocol: Protocol
  name: string
  summary: string
  problem: string | null
  line: number
}

export interface OutgoingMockCheck {
  kind: 'outgoing'
  problems: PolicyProblem[]
  /** Null if there is any problem. */
  entries: MockCallRow[] | null
  /** The databases that it stands in for, as `--tcp` takes them. */
  tcp: string[]
}

export interface MockCheck {
  kind: 'mcp'
  problems: PolicyProblem[]
  /** Null if any problem is an error. */
  entries: MockEntryRow[] | null
  generates: boolean
}

/** One that `mocks.list` gives. Any other is refused. */
const file = z.string()
/** `text` is what has been typed and not saved. */
const draft = z.object({ file, text: z.string().optional() })

export type MockDraft = z.infer<typeof draft>

export const mocksApi = {
  'mocks.list': takes(nothing).gives<MockFile[]>(),
  'mocks.read': takes(z.object({ file })).gives<MockText>(),
  'mocks.check': takes(draft).gives<MockCheck | OutgoingMockCheck>(),
  /** One entry of a mock of outgoing calls. */
  'mocks.call': takes(draft.extend({ index: z.int().min(0), reveal: z.boolean() })).gives<OutgoingDetail>(),
  /** Rejects a text with errors, and a stamp that is no longer the file's. */
  'mocks.save': takes(z.object({ file, text: z.string(), stamp: z.string() })).gives<MockText>(),
  'mocks.delete': takes(z.object({ file })).gives<null>(),
  /** From a session, or from a server's catalogue. `removed` counts the secrets that were left out. */
  'mocks.create': takes(
    z.union([
      z.object({ session: z.string() }),
      z.object({ server: z.string(), source: z.string().optional() }),
    ]),
  ).gives<MockFile & { removed: number }>(),
}
