// What the store knows about traffic. Times are milliseconds since 1970, with a fraction.
import type { Exchange } from './outgoing/exchange.ts'

export type Side = 'client' | 'server'
export type Requester = Side | 'sluice'

export const otherSide = (from: Requester): Side => (from === 'client' ? 'server' : 'client')
export type Origin = Requester | 'stderr'
export type Transport = 'stdio' | 'http' | 'sse'

export const CALL_STATUSES = [
  'pending',
  'held',
  'ok',
  'error',
  'denied',
  'deferred',
  'cancelled',
  'unanswered',
] as const
export type CallStatus = (typeof CALL_STATUSES)[number]

/** Of a finding, the gravest first. */
export const SEVERITIES = ['error', 'warning', 'note'] as const
export type Severity = (typeof SEVERITIES)[number]

/** What was odd about a frame or a call, and how to say so. */
export const FLAGS = {
  'not-json-rpc': 'The message lacks "jsonrpc": "2.0".',
  'odd-id': 'The id is neither a string nor an integer.',
  'id-reused': 'The id was still in use by an unanswered request.',
  'id-type-changed': 'The answer repeats the id with another type, so the requester may not recognise it.',
  'no-request': 'This answers no request that was seen.',
  'odd-response': 'The answer has both or neither of "result" and "error".',
  'late-answer': 'The answer came after the request was cancelled.',
  'input-not-given': 'The server asked for input and the client never came back with it.',
  'state-changed': 'The retry did not repeat the request state that the server gave.',
  glued: 'Other text shares the line with the message, so the receiver probably could not read it.',
  batched: 'The message was sent in a batch.',
  'invalid-utf8': 'The bytes are not valid UTF-8.',
  unterminated: 'The stream ended before the frame did.',
  edited: 'A person changed the message before it went on.',
  hooked: 'A hook changed or answered the message.',
  overridden: 'An override gave this answer; the server was not asked.',
  delayed: 'An override kept this call waiting.',
  'shadow-denied': 'A policy in shadow mode would have stopped this call.',
  reused: 'An identical earlier call gave this result; the server was not asked again.',
  oversize: 'The frame is too large to read, and is stored in parts.',
} as const
export type Flag = keyof typeof FLAGS

/** How the notes on a call begin that say who is behind one of its flags. */
export const NOTE_OPENINGS = {
  hooked: 'The hook',
  overridden: 'Answered by the override',
  delayed: 'Delayed by the override',
} as const satisfies Partial<Record<Flag, string>>

/** How a session ended. */
export type Ending =
  /** `stoppedBy` is how it was last asked to end: null if it was not, and absent in older recordings. */
  | { reason: 'exited'; exitCode: number; signal: string | null; stoppedBy?: 'eof' | 'signal' | null }
  | { reason: 'spawn-failed'; exitCode: number; message: string }
  /** An HTTP conversation is over; `message` says why. */
  | { reason: 'closed'; message: string }
  /** The recording process died without a word. */
  | { reason: 'lost' }

/** How the outgoing calls of a server's present process are recorded. */
export interface Capture {
  /** `--outgoing` asked for it, so the server's switch cannot turn it off. */
  byFlag: boolean
  /** The `--tcp` specs that were asked for. */
  tcp: string[]
  /** Why some or all of them are not recorded. */
  problem: string | null
}

export interface SessionRow {
  id: string
  /** The server's name, as given by `--name` or taken from the command. */
  name: string
  /** The user's own name for this session. */
  label: string | null
  /** The client's name for people, once it has introduced itself. */
  client: string | null
  transport: Transport
  protocolVersion: string | null
  startedAt: number
  endedAt: number | null
  ending: Ending | null
  pinned: boolean
  /** It came from a file. Nothing in it may be run or trusted without the user's yes. */
  imported: boolean
  /** Sluice played the client, repeating calls of the session with this id. */
  replayOf?: string
  /** A gateway opened it for the client of the session with this id, which may not be in the store. */
  behind?: string
  /** The policy that it was given with `-c`, in place of the data folder's. */
  policyFile?: string
  /** Absent unless its server was last started with outgoing calls recorded. */
  capture?: Capture
  /** Like `errors` and `denied`, it counts MCP calls only. */
  calls: number
  outgoing: number
  errors: number
  denied: number
  /** Frames on a protocol stream that were no message. */
  noise: number
  /** Places where the recording misses traffic. */
  gaps: number
  bytes: number
  /** How many diagnosis has made. */
  findings: { error: number; warning: number }
}

export interface PeerInfo {
  name: string
  version: string | null
}

export interface SessionDetail extends SessionRow {
  /** The server's command line, without its secrets. */
  command: string[] | null
  cwd: string | null
  path: string | null
  /** The remote server's URL, without its secrets. */
  upstream: string | null
  /** The URL that the client used, if it speaks HTTP. */
  listener: string | null
  /** Of the Sluice process that recorded the session. */
  pid: number
  clientInfo: PeerInfo | null
  serverInfo: PeerInfo | null
  /** Likely secrets were removed before recording. */
  redacted: boolean
  /** The server's noise was kept from the client, by `--filter-stdout`. */
  filtersStdout?: true
  /** The server is Sluice's gateway. */
  isGateway?: true
}

export const LONGEST_NOTE = 10_000
/** The client's call during which a server made a request, or the call to a gateway that caused an inner call. */
export interface Parent {
  id: number
  /** `exact` if a gateway or an HTTP response tells, `inferred` if no other call was open, else `uncertain`. */
  basis: 'exact' | 'inferred' | 'uncertain'
}

export interface CallRow {
  id: number
  session: string
  /** The session's `name`. */
  server: string
  requester: Requester
  method: string
  /** The tool, prompt or resource. */
  name: string | null
  /** Of an outgoing call: the service, as `HOST:PORT`. */
  target?: string
  /** The start of the arguments as JSON text, secrets masked. */
  summary: string
  status: CallStatus
  /** The start of the error's message or the reason for cancelling, secrets masked. */
  problem: string | null
  startedAt: number
  /** Null while the call is open, and when it never got an answer. */
  durationMs: number | null
  requestBytes: number
  responseBytes: number
  /** More than one where the server asked for input and the client retried. */
  rounds: number
  progress: { value: number; total: number | null } | null
  /** The rule or breakpoint that denied or held it, or in shadow mode would have. */
  rule: string | null
  /** How much of `durationMs` it spent waiting for a person. */
  heldMs: number
  parent: Parent | null
  flags: Flag[]
  /** Of the gravest finding that marks it. */
  severity: Severity | null
  starred: boolean
  /** The user's own. */
  note: string | null
}

export type FrameKind =
  | 'request'
  | 'response'
  | 'notification'
  /** An array of messages. Each is also a frame of its own, which calls refer to. */
  | 'batch'
  /** Text on a protocol stream that is no message. */
  | 'noise'
  | 'stderr'
  /** The request as it went to the server after a person changed it. A changed answer is a `response` from Sluice. */
  | 'edit'
  /** The start of an outgoing call, as an `Exchange` in JSON. */
  | 'outgoing'
  /** Its end, with the whole of it. */
  | 'outgoing-end'
  /** Sluice's remark that traffic is missing here. */
  | 'gap'
  /** Any other remark of Sluice's. */
  | 'note'

interface FrameRow {
  id: number
  /** Counts from 1 in each session. */
  seq: number
  at: number
  from: Origin
  kind: FrameKind
  method: string | null
  call: number | null
  bytes: number
  flags: Flag[]
}

/** Some or all of a frame as text, without its line ending. */
interface FrameText {
  text: string
  /** There is more than `text` holds. */
  truncated: boolean
  /** How many likely secrets `text` has. Unless revealed, each is replaced by `MASK`. */
  secrets: number
}

export interface FrameBody extends FrameRow, FrameText {
  lineEnding: '\n' | '\r\n' | ''
}

/** Names are in lower case. Credentials were replaced by `REDACTED` before recording. */
export type HeaderList = [name: string, value: string][]

export const headerOf = (headers: HeaderList | undefined, name: string): string | undefined =>
  headers?.find(([each]) => each === name)?.[1]

/** One HTTP request and its response: Sluice's to the upstream if there is one, else the client's to Sluice. */
export interface HttpExchange {
  startedAt: number
  method: string
  url: string
  requestHeaders: HeaderList
  /** Null while no response has come. */
  status: number | null
  responseHeaders: HeaderList
  firstByteMs: number | null
  /** Null while the response is open. */
  durationMs: number | null
  /** The first events of an event stream. */
  events: { at: number; name: string | null; id: string | null; retry: number | null; bytes: number }[]
  eventCount: number
  error: string | null
}

export interface OutgoingDetail {
  /** Without `response` and `failure` while it is open. */
  exchange: Exchange
  /** Long texts and lists were cut short. `frames.get` on the call's last frame has the whole, as JSON. */
  truncated: boolean
  /** How many likely secrets it has. Unless revealed, each is replaced by `MASK`. */
  secrets: number
}

export interface CallDetail {
  call: CallRow
  /** The JSON-RPC id of each round, as JSON text. */
  rpcIds: string[]
  /** In order: each round's request and response, and the progress, cancellation or subscription messages. */
  frames: FrameBody[]
  /** Notifications left out of `frames` because there were too many. */
  omittedFrames: number
  /** In order, with redirects, retries and resumptions. Empty on stdio. */
  http: HttpExchange[]
  /** Of an outgoing call, whose `frames` hold the same as JSON text and no MCP message. */
  outgoing?: OutgoingDetail
}

/** Something about the store itself that the user should know. */
export interface Notice {
  code:
    | 'database-damaged'
    | 'database-locked'
    | 'journal-newer'
    | 'journal-unreadable'
    | 'launcher-failed'
    | 'state-unreachable'
    | 'settings-invalid'
    | 'store-failed'
    | 'store-stopped'
  message: string
  /** Of `store-stopped`: why, and when it is started again. */
  cause?: string
  retryAt?: number
}

/** A gateway made it, for a script or another call of its client's. Its parent is in the gateway's session. */
export const isInnerCall = ({ parent, requester }: Pick<CallRow, 'parent' | 'requester'>): boolean =>
  parent !== null && requester !== 'server'

/**
 * The server made it to a service, and it is no MCP message. Its `method` is the protocol, and its `summary` plain
 * text.
 */
export const isOutgoing = ({ target }: Pick<CallRow, 'requester' | 'target'>): boolean => target !== undefined
