import { Recorder, type SessionFacts } from '../journal/recorder.ts'
import type { Log } from '../system/log.ts'
import { NoiseFilter } from './noise-filter.ts'
import { Relay, type RelayOutputs } from './relay.ts'
import type { Stage } from './stage.ts'

/** What every session of one proxy has in common, whatever its transports. */
export interface ProxyContext {
  home: string
  /** The server's name. */
  name: string
  filterStdout: boolean
  redact: boolean
  log: Log
  /** Run after the built-in ones. */
  stages?: readonly Stage[]
  /** Takes a copy of the server's stderr. */
  stderr(bytes: Buffer): void
}

export interface Session {
  recorder: Recorder
  relay: Relay
}

type Facts = Pick<SessionFacts, 'transport'> & Partial<Omit<SessionFacts, 'name' | 'redacted'>>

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
): Session {
  const recorder = startRecording(context, facts)
  const stages = [...(context.filterStdout ? [new NoiseFilter()] : []), ...(context.stages ?? [])]
  return {
    recorder,
    relay: new Relay(recorder, stages, { ...outputs, stderr: (bytes) => context.stderr(bytes) }),
  }
}
