// Decides when each step is sent. A call waits for those that had ended before it began, and overlaps the others.
import { randomUUID } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import { messageOf } from '../../shared/errors.ts'
import type { Pace, ReplayedCall, RunStatus } from '../../shared/replay.ts'
import { Caller, type CallerOptions, type Outcome } from './caller.ts'
import { judged } from './judge.ts'
import type { Line } from './line.ts'
import type { Step } from './script.ts'

export interface Playing {
  pace: Pace
  paused: boolean
  /** The status has changed, perhaps by a result. */
  onChange(result?: ReplayedCall, outcome?: Outcome): void
}

/** How long calls that never had an answer are waited for, once all others are over. */
const LAST_WAIT_MS = 500
const LONGEST_NAP_MS = 60_000
const STOPPED = 'The replay was stopped.'

export class Player {
  readonly status: RunStatus
  /** Resolves when the run is over and nothing of its server is left. It never rejects. */
  readonly finished: Promise<void>
  readonly #options: CallerOptions
  readonly #playing: Playing
  readonly #stopping = new AbortController()
  readonly #open = new Map<number, { step: Step; giveUp?: () => void }>()
  /** How many calls may still go while paused. */
  #allowed = 0
  #wake = () => {}

  constructor(connect: () => Promise<Line>, options: CallerOptions, playing: Playing) {
    const { session, steps } = options.script
    this.#options = options
    this.#playing = playing
    setMaxListeners(0, this.#stopping.signal)
    this.status = {
      id: randomUUID(),
      server: session.name,
      session: session.id,
      newSession: null,
      state: playing.paused ? 'paused' : 'playing',
      pace: playing.pace,
      total: steps.length,
      next: 0,
      open: [],
      counts: { same: 0, changed: 0, failed: 0, skipped: 0 },
      problem: null,
    }
    this.finished = this.#run(connect)
  }

  get isOver(): boolean {
    return this.status.state !== 'playing' && this.status.state !== 'paused'
  }

  /** Takes the supplied values out of a text. */
  hide(text: string): string {
    return this.#options.hide(text)
  }

  control(action?: 'play' | 'pause' | 'step' | 'stop', pace = this.status.pace): void {
    if (this.isOver) return
    this.status.pace = pace
    if (action === 'stop') this.#stopping.abort(new Error(STOPPED))
    else if (action) {
      this.#allowed = action === 'step' ? this.#allowed + 1 : 0
      this.status.state = action === 'play' ? 'playing' : 'paused'
    }
    this.#changed()
  }

  async #run(connect: () => Promise<Line>): Promise<void> {
    const { signal } = this.#stopping
    let [line, problem]: [Line?, string?] = []
    try {
      line = await connect()
      this.status.newSession = line.session
      this.#changed()
      const caller = new Caller(line, this.#options)
      await caller.open(signal)
      await this.#play(line, caller)
    } catch (error) {
      problem = this.#options.hide(messageOf(error))
    }
    const isStopped = signal.aborted
    await this.#finishOpenCalls()
    await line?.close().catch((error: unknown) => (problem ??= messageOf(error)))
    if (!isStopped && problem !== undefined) {
      this.status.problem = problem
      for (const step of this.#options.script.steps.slice(this.status.next))
        this.#report(this.status.next++, step, unsent(step.skip ? 'skipped' : 'failed', step.skip ?? problem))
    }
    this.status.state = signal.aborted ? 'stopped' : problem === undefined ? 'done' : 'failed'
    this.#changed()
  }

  async #play(line: Line, caller: Caller): Promise<void> {
    const { status } = this
    let last: { step: Step; sentAt: number } | undefined
    for (const [index, step] of this.#options.script.steps.entries()) {
      for (;;) {
        this.#stopping.signal.throwIfAborted()
        const failure = line.failure ?? caller.refusal
        if (failure !== undefined) throw new Error(failure)
        const isPaced = status.pace === 'recorded' && status.state === 'playing'
        const early =
          last && isPaced ? last.sentAt + step.startedAt - last.step.startedAt - performance.now() : 0
        const isBehind = [...this.#open.values()].some((open) => open.step.endedAt <= step.startedAt)
        if (early <= 0 && !isBehind && (status.state === 'playing' || this.#allowed > 0)) break
        await this.#nap(early > 0 ? early : LONGEST_NAP_MS)
      }
      this.#allowed = Math.max(0, this.#allowed - 1)
      last = { step, sentAt: performance.now() }
      status.next = index + 1
      void this.#send(caller, index, step)
    }
  }

  async #send(caller: Caller, index: number, step: Step): Promise<void> {
    const open: { step: Step; giveUp?: () => void } = { step }
    this.#open.set(index, open)
    this.#changed()
    const outcome = await caller
      .call(step, this.#stopping.signal, (giveUp) => (open.giveUp = giveUp))
      .catch((error: unknown) => unsent('failed', messageOf(error)))
    this.#open.delete(index)
    const isCutShort = outcome.reason === STOPPED && !this.#options.script.isSingle
    this.#report(index, step, isCutShort ? { ...outcome, verdict: 'skipped' } : outcome)
  }

  async #finishOpenCalls(): Promise<void> {
    while ([...this.#open.values()].some(({ giveUp }) => !giveUp)) await this.#nap(LONGEST_NAP_MS)
    const timer = setTimeout(() => this.#open.forEach(({ giveUp }) => giveUp?.()), LAST_WAIT_MS)
    while (this.#open.size > 0) await this.#nap(LONGEST_NAP_MS)
    clearTimeout(timer)
  }

  #report(index: number, { call, method, name }: Step, outcome: Outcome): void {
    const { verdict, changes, durationMs } = outcome
    const paths = changes.map(({ path }) => path)
    const reason = outcome.reason && this.#options.hide(outcome.reason)
    this.status.counts[verdict]++
    this.#changed({ index, call, method, name, verdict, reason, paths, durationMs, newCall: null }, outcome)
  }

  #changed(result?: ReplayedCall, outcome?: Outcome): void {
    this.status.open = [...this.#open.keys()]
    this.#playing.onChange(result, outcome)
    this.#wake()
  }

  /** Until anything changes. */
  async #nap(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined
    await new Promise<void>((resolve) => {
      this.#wake = resolve
      timer = setTimeout(resolve, Math.min(ms, LONGEST_NAP_MS))
    })
    clearTimeout(timer)
  }
}

const unsent = (verdict: 'skipped' | 'failed', reason: string): Outcome => ({
  ...judged(verdict, reason),
  durationMs: null,
  before: null,
  after: null,
})
