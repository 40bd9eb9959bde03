// The lines of a recording file: a header, frames and exchanges in their order, and an end. docs/reference/sharing.md has more.
import { z } from 'zod'
import { CALL_STATUSES, FLAGS, LONGEST_NOTE, type Flag } from '../../shared/model.ts'

/** Format 2 adds the sessions behind a gateway, and 3 outgoing calls. A file has the lowest that it needs. */
export const RECORDING_FORMAT = 3
/** A longer frame is written in parts of this size. */
export const PART_BYTES = 4_000_000

/** Up to the year 9999. */
export const LATEST_TIME = 253_402_300_799_000
const time = z.number().min(0).max(LATEST_TIME)
const count = z.number().int().min(0)
const span = z.number().min(-LATEST_TIME).max(LATEST_TIME)
const text = z.string().nullable()
const peer = z.object({ name: z.string(), version: text }).nullable()
const headers = z.array(z.tuple([z.string(), z.string()]))
const flags = z
  .array(z.string())
  .default([])
  .transform((all) => all.filter((flag): flag is Flag => Object.hasOwn(FLAGS, flag)))
const cut = (longest: number) => z.string().transform((given) => given.slice(0, longest))

const ending = z.discriminatedUnion('reason', [
  z.object({
    reason: z.literal('exited'),
    exitCode: z.number(),
    signal: text,
    stoppedBy: z.enum(['eof', 'signal']).nullable().optional(),
  }),
  z.object({ reason: z.literal('spawn-failed'), exitCode: z.number(), message: z.string() }),
  z.object({ reason: z.literal('closed'), message: z.string() }),
  z.object({ reason: z.literal('lost') }),
])

const header = z.object({
  type: z.literal('sluice'),
  format: z.literal([1, 2, RECORDING_FORMAT]),
  /** Of a gateway's session: how many follow its end, each from a header to an end of its own. */
  sessionsBehind: count.optional(),
  /** It is one of those. */
  isBehind: z.literal(true).optional(),
  /** Only the calls that match are in the file. */
  filter: z.string().default(''),
  session: z.object({
    /** Of the session as first recorded, however often it has been passed on. */
    id: cut(200),
    name: cut(200),
    label: cut(200).nullable(),
    transport: z.enum(['stdio', 'http', 'sse']),
    startedAt: time,
    endedAt: time.nullable(),
    ending: ending.nullable(),
    command: z.array(z.string()).nullable(),
    cwd: text,
    path: text,
    upstream: text,
    listener: text,
    redacted: z.boolean(),
    filtersStdout: z.literal(true).optional(),
    clientInfo: peer,
    serverInfo: peer,
    protocolVersion: text,
    /** Its messages were rebuilt from a log. */
    rebuilt: z.literal(true).optional(),
  }),
})

const call = z.object({
  requester: z.enum(['client', 'server', 'sluice']),
  method: z.string(),
  name: text.default(null),
  /** Only an outgoing call has these. */
  target: cut(1000).optional(),
  summary: cut(1000).optional(),
  status: z.enum(CALL_STATUSES),
  /** Goes with the status `error`, which is what a Sluice that knows no `deferred` can read. */
  isDeferred: z.literal(true).optional(),
  problem: text.default(null),
  durationMs: span.nullable().default(null),
  requestBytes: count,
  responseBytes: count,
  rounds: count,
  progress: z.object({ value: z.number(), total: z.number().nullable() }).nullable().default(null),
  rule: text.default(null),
  heldMs: span,
  holds: z
    .array(z.object({ from: time, to: time }))
    .nullable()
    .default(null),
  parent: z
    .object({ id: count, basis: z.enum(['exact', 'inferred', 'uncertain']) })
    .nullable()
    .default(null),
  flags,
  starred: z.boolean().default(false),
  note: cut(LONGEST_NOTE).nullable().default(null),
})

const frame = z
  .object({
    type: z.literal('frame'),
    /** Means something only within the file. A call has the id of its first frame. */
    id: count,
    seq: count,
    at: time,
    from: z.enum(['client', 'server', 'sluice', 'stderr']),
    kind: z.enum([
      'request',
      'response',
      'notification',
      'batch',
      'noise',
      'stderr',
      'edit',
      'outgoing',
      'outgoing-end',
      'gap',
      'note',
    ]),
    call: count.optional(),
    parent: count.optional(),
    flags,
    text: z.string().optional(),
    base64: z.base64().optional(),
    /** The bytes are in this many `part` lines just before. */
    parts: count.optional(),
    begins: call.optional(),
  })
  .refine((line) => (line.text ?? line.base64 ?? line.parts) !== undefined, { path: ['text'] })

const exchange = z.object({
  type: z.literal('exchange'),
  number: count,
  calls: z.array(count),
  startedAt: time,
  method: z.string(),
  url: z.string(),
  requestHeaders: headers,
  status: count.nullable(),
  responseHeaders: headers,
  firstByteMs: span.nullable(),
  durationMs: span.nullable(),
  events: z.array(z.object({ at: time, name: text, id: text, retry: z.number().nullable(), bytes: count })),
  eventCount: count,
  error: text,
})

export const recordingLine = z.discriminatedUnion('type', [
  header,
  frame,
  exchange,
  z.object({ type: z.literal('part'), of: count, base64: z.base64() }),
  z.object({ type: z.literal('end'), frames: count }),
])

export type WrittenLine = z.input<typeof recordingLine>
export type Header = z.output<typeof header>
export type CallFacts = z.output<typeof call>
export type FrameLine = z.output<typeof frame>
export type ExchangeLine = z.output<typeof exchange>
