// Sending recorded calls again: one at a time, or as a run. Ask `replay.prepare` first, and show what it finds.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'

/** `live` is the running session, whose client never sees the call. `fresh` is a new copy of the server. */
const destination = z.enum(['live', 'fresh'])
export type Destination = z.output<typeof destination>

const id = z.number().int()

const oneCall = z.discriminatedUnion('kind', [
  /** `params` is JSON text in place of the recorded. A string that still has its `MASK` keeps the recorded value. */
  z.object({ kind: z.literal('call'), call: id, params: z.string().optional() }),
  /** Reached as `session` was, by default the server's latest. The `_meta` that the protocol wants is added. */
  z.object({
    kind: z.literal('new'),
    server: z.string(),
    session: z.string().optional(),
    method: z.string().trim().min(1, 'Give a method.'),
    params: z.string(),
  }),
])
export type OneCall = z.output<typeof oneCall>

/** The client's calls of a session, in recorded order: all, or those in `calls` that match `filter`. */
const manyCalls = z.object({
  kind: z.literal('session'),
  session: z.string(),
  calls: z.array(id).optional(),
  filter: z.string().optional(),
})
export type ManyCalls = z.output<typeof manyCalls>
export type Subject = OneCall | ManyCalls

/** What the user agreed to and supplied. Without what the plan asks for, nothing is started or sent. */
const consent = z
  .object({
    /** The plan's `tools` may run. */
    tools: z.boolean().default(false),
    /** The `stamp` of the fresh server that the user has seen, where it `needsConfirming`. */
    server: z.string().optional(),
    /** By the `key` of each missing value. Used for this replay, and neither stored nor sent back. */
    values: z.record(z.string(), z.string()).default({}),
  })
  .prefault({})
export type Consent = z.output<typeof consent>

/** Something that was not recorded and that no config or route has. */
export interface MissingValue {
  key: string
  /** `argument` is a word of the command line, and `parameter` a value in a call. */
  kind: 'variable' | 'header' | 'argument' | 'url' | 'parameter'
  /** For people, as in "the header Authorization". */
  label: string
  /** The replay may go ahead without it. */
  isOptional: boolean
}

export interface FreshServer {
  kind: 'command' | 'remote'
  /** The command line that would run, or the URL that would be reached, without its secrets. */
  target: string
  cwd: string | null
  /** Where its variables, headers and secrets come from: a route or a config file, in words. */
  source: string | null
  /** The recording was imported, so the user must see `target` and agree to it. */
  needsConfirming: boolean
  stamp: string
  /** Needed for `fresh` only. */
  missing: MissingValue[]
}

export interface PlannedCall {
  /** The recorded call. Null for a new one. */
  call: number | null
  method: string
  name: string | null
  /** It runs a tool that the server's listing does not mark as read-only. */
  asks: boolean
}

export const NO_SERVER = 'The recording does not say how to reach its server.'

export interface ReplayPlan {
  server: string
  session: string
  calls: PlannedCall[]
  /** The tools that need `consent.tools`, each once. */
  tools: string[]
  /** Values in the calls themselves, needed for either destination. */
  missing: MissingValue[]
  /** Null if it cannot be used. */
  fresh: FreshServer | null
  /** Why a destination cannot be used, or null if it can. */
  obstacles: Record<Destination, string | null>
}

/** `skipped` was not sent or had nothing to be compared with, and counts as no difference. */
export const VERDICTS = ['same', 'changed', 'failed', 'skipped'] as const
export type Verdict = (typeof VERDICTS)[number]

export interface ReplayedCall extends Omit<PlannedCall, 'asks'> {
  /** Its position in the plan's `calls`. */
  index: number
  /** A new call has nothing to differ from, and is `same` unless it failed. */
  verdict: Verdict
  /** Why it failed or was skipped, or what else there is to know. */
  reason: string | null
  /** Where the answers differ, in the form that `ignore` takes. The first hundred. */
  paths: string[]
  durationMs: number | null
  /** The new call in the store. Null if it was not sent, or is not stored yet. */
  newCall: number | null
}

export interface SentCall extends ReplayedCall {
  /** Where it was recorded. */
  session: string
  /** The whole JSON-RPC responses, secrets masked. Null where there is none. */
  before: string | null
  after: string | null
}

export const PACES = ['full', 'recorded'] as const
export type Pace = (typeof PACES)[number]

export interface RunStatus {
  id: string
  server: string
  /** The one that is being replayed. */
  session: string
  /** The one in which the replay is recorded, once it has begun. */
  newSession: string | null
  /** `paused` lets the calls that are under way finish. The last three are final. */
  state: 'playing' | 'paused' | 'done' | 'stopped' | 'failed'
  pace: Pace
  total: number
  /** The index of the next call to send. */
  next: number
  /** The indexes of the calls that wait for their answers. */
  open: number[]
  counts: Record<Verdict, number>
  /** Why the run as a whole `failed`. */
  problem: string | null
}

export interface Run extends RunStatus {
  calls: PlannedCall[]
  /** In the order in which they ended. */
  results: ReplayedCall[]
}

export const CALL_TIMEOUT_MS = 60_000

const judging = {
  /** Paths whose changes do not count. */
  ignore: z.array(z.string()).default([]),
  /** For each call, on top of the time that it took when recorded. Time held for an approval does not count. */
  timeoutMs: z.number().positive().max(86_400_000).default(CALL_TIMEOUT_MS),
}

export const replayApi = {
  /** Starts and sends nothing. Rejects parameters that are no JSON object. */
  'replay.prepare': takes(z.object({ subject: z.union([oneCall, manyCalls]) })).gives<ReplayPlan>(),
  /** Answers when the call is over. A fresh server is stopped then. */
  'replay.send': takes(
    z.object({
      subject: oneCall,
      to: destination,
      consent,
      ...judging,
      /** Any name of the caller's, for `replay.cancel`. */
      ticket: z.string().optional(),
    }),
  ).gives<SentCall>(),
  /** Makes that `replay.send` end now, as failed. */
  'replay.cancel': takes(z.object({ ticket: z.string() })).gives<null>(),

  /** Answers at once. `replay` events follow. */
  'replay.start': takes(
    z.object({
      subject: manyCalls,
      to: destination.default('fresh'),
      consent,
      ...judging,
      pace: z.enum(PACES).default('full'),
      paused: z.boolean().default(false),
    }),
  ).gives<Run>(),
  /** `step` sends one call and pauses. Does nothing to a run that is over. */
  'replay.control': takes(
    z.object({
      run: z.string(),
      action: z.enum(['play', 'pause', 'step', 'stop']).optional(),
      pace: z.enum(PACES).optional(),
    }),
  ).gives<RunStatus>(),
  'replay.get': takes(z.object({ run: z.string() })).gives<Run>(),
  /** Those under way and the latest that are over, newest first. They are kept until the app quits. */
  'replay.list': takes(nothing).gives<RunStatus[]>(),
}

export interface ReplayEvents {
  /** A run has moved on. `results` are those that are new or have changed since the event before, by `index`. */
  replay: { run: RunStatus; results: ReplayedCall[] }
}
