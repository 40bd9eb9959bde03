// The logs and hooks of one proxy. None of this folder is loaded unless a flag asks for it.
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { plain } from '../../shared/terminal-text.ts'
import type { Recorder } from '../journal/recorder.ts'
import type { Observer, ProxyContext } from '../proxy/context.ts'
import type { Frame, Stage } from '../proxy/stage.ts'
import { HookStage } from './hook-stage.ts'
import { HookThread } from './hook-thread.ts'
import { MessageTap, type Sighting } from './message-tap.ts'
import { TraceFile } from './trace-file.ts'
import { verboseLine } from './verbose.ts'

const LIMIT_MS = 5000
const LONGEST_REPORT = 2000
/** For each session's log. Stderr gets them all. */
const MOST_NOTES = 1000

export interface ObserverOptions {
  isVerbose: boolean
  logFile: string | undefined
  hooks: string[]
  limitMs: number | undefined
  hookWorker: string
}

type Context = Pick<ProxyContext, 'name' | 'log' | 'stderr'>

const harmless = (text: string) => plain(maskSecrets(text, REDACTED).slice(0, LONGEST_REPORT))

export class Observers implements Observer {
  readonly #context: Context
  readonly #isVerbose: boolean
  readonly #trace: TraceFile | undefined
  readonly #hooks: HookThread[]

  constructor(
    context: Context,
    { isVerbose, logFile, hooks, limitMs = LIMIT_MS, hookWorker }: ObserverOptions,
  ) {
    this.#context = context
    this.#isVerbose = isVerbose
    this.#trace = logFile === undefined ? undefined : new TraceFile(logFile, context.log)
    const options = {
      entry: hookWorker,
      limitMs,
      print: (text: string) => context.stderr(Buffer.from(text)),
      report: (problem: string) => context.log.warn(harmless(problem)),
    }
    this.#hooks = hooks.map((file) => new HookThread(file, options))
  }

  /** Rejects if a hook cannot be loaded: the proxy must not start. */
  async start(): Promise<void> {
    await Promise.all(this.#hooks.map((hook) => hook.start()))
  }

  addStages(stages: Stage[], recorder: Recorder): (toClient: Frame) => void {
    const { name: server, log } = this.#context
    const { id, isRedacting } = recorder
    const logs: ((sighting: Sighting) => void)[] = []
    if (this.#isVerbose) logs.push((sighting) => this.#context.stderr(Buffer.from(verboseLine(sighting))))
    if (this.#trace) logs.push((sighting) => this.#trace?.append(sighting, recorder))
    const tap = logs.length > 0 ? new MessageTap(logs) : undefined
    if (tap) stages.push(tap)
    let room = MOST_NOTES
    const report = (problem: string) => {
      log.warn(harmless(problem))
      if (room-- > 0) recorder.note(harmless(problem))
    }
    // A hook may still print once the session's journal is closed.
    const onEnd = () => void (room = 0)
    if (this.#hooks.length > 0)
      stages.push(new HookStage(this.#hooks, { id, server, isRedacting, report, onEnd }))
    return (frame) => tap?.see(frame)
  }

  close(): void {
    for (const hook of this.#hooks) hook.close()
    this.#trace?.close()
  }
}
