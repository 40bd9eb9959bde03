import type { SessionStart } from '../journal/record.ts'
import { Recorder, type SessionFacts } from '../journal/recorder.ts'
import type { Log } from '../system/log.ts'
import { NoiseFilter } from './noise-filter.ts'
import { Relay, type RelayOutputs } from './relay.ts'
import type { Preparer } from './server-process.ts'
import type { ServerSlot } from './server-slot.ts'
import type { Frame, Stage } from './stage.ts'

export type GuardedSession = Pick<SessionStart, 'id' | 'command' | 'upstream'>

/** What enforces policies, approvals and breakpoints. */
export interface Guardian {
  /** The file given with `-c`. */
  readonly policyFile?: string
  hasPolicy(): boolean
  /** It may add further stages to the same list later. */
  addStages(stages: Stage[], session: GuardedSession): void
}

/** For a session whose calls are judged further on. Its recording must still leave out what a policy there would. */
export const judgedFurtherOn = (hasPolicy: () => boolean): Guardian => ({ hasPolicy, addStages() {} })

/** What logs messages and runs hooks. */
export interface Observer {
  /** Gives what must be shown each frame that the client gets. */
  addStages(stages: Stage[], recorder: Recorder): (toClient: Frame) => void
}

export interface LiveSession extends Session {
  /** Its frames carry the channel of an HTTP request. */
  hasChannels: boolean
  /** Of a wrapped server, which can be restarted. */
  slot: ServerSlot | undefined
}

/** What lets other processes reach a session. */
export interface Controller {
  attach(session: LiveSession): void
}

/** What records the outgoing calls of one session's server. The session may begin just after the server does. */
export type Capturer = (recorderOf: () => Recorder) => Preparer

/** What every session of one proxy has in common, whatever its transports. */
export interface ProxyContext {
  home: string
  /** The server's name. */
  name: string
  filterStdout: boolean
  redact: boolean
  log: Log
  guard: Guardian
  isGateway?: true
  observer?: Observer
  control?: Controller
  capture?: Capturer
  /** Takes a copy of the server's stderr. */
  stderr(bytes: Buffer): void
}

export interface Session {
  recorder: Recorder
  relay: Relay
}

export type Facts = Pick<SessionFacts, 'transport'> & Partial<Omit<SessionFacts, 'name' | 'redacted'>>

export function startRecording(
  { home, name, redact, log }: Pick<ProxyContext, 'home' | 'name' | 'redact' | 'log'>,
  facts: Facts,
): Recorder {
  const absent = { command: null, cwd: null, path: null, upstream: null, listener: null }
  const recorder = new Recorder(home, { ...absent, ...facts, name, redacted: redact }, log)
  log.debug(`session ${recorder.id} began`)
  return recorder
}

/** Every mode starts its sessions here, so all have the same stages in the same order. */
export function startSession(
  context: ProxyContext,
  facts: Facts,
  outputs: Omit<RelayOutputs, 'stderr'>,
  slot?: ServerSlot,
): Session {
  const recorder = startRecording(context, {
    ...facts,
    filtersStdout: context.filterStdout || undefined,
    policyFile: context.guard.policyFile,
    isGateway: context.isGateway,
  })
  const stages: Stage[] = context.filterStdout ? [new NoiseFilter()] : []
  const observe = context.observer?.addStages(stages, recorder)
  const client = (frame: Frame) => {
    observe?.(frame)
    outputs.client(frame)
  }
  context.guard.addStages(stages, { id: recorder.id, ...recorder.target })
  recorder.hidesPayments = () => context.guard.hasPolicy()
  const relay = new Relay(recorder, stages, { ...outputs, client, stderr: (bytes) => context.stderr(bytes) })
  context.control?.attach({ recorder, relay, slot, hasChannels: Boolean(facts.listener) })
  return { recorder, relay }
}
