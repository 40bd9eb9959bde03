// One script from start to end, seen from outside its thread: its calls, its clock and its result.
import { messageOf } from '../../../shared/errors.ts'
import { explainFailure, explainLimit, explainNoResult } from './explain.ts'
import { MEGABYTE, type Answer, type Ending, type Report } from './messages.ts'
import type { Pool, Tenant, Thread } from './pool.ts'
import type { Script } from './script.ts'
import { errorResult, outcomeOf, textResult, withNote } from './tool-results.ts'

const LONGEST_TIMER_MS = 2 ** 31 - 1
const MOST_LISTED = 10
const LONGEST_LISTED = 500

interface Call {
  label: string
  controller: AbortController
  isWaiting: boolean
  answer?: Answer
}

function listed(heading: string, items: string[]): string[] {
  if (items.length === 0) return []
  const lines = items.slice(0, MOST_LISTED).map((item) => `- ${item.slice(0, LONGEST_LISTED)}`)
  if (items.length > MOST_LISTED) lines.push(`- and ${items.length - MOST_LISTED} more`)
  return [[heading, ...lines].join('\n')]
}

export class Run implements Tenant {
  readonly result: Promise<string>
  readonly #script: Script
  readonly #pool: Pool
  /** Those whose answer the script has not taken. */
  readonly #calls = new Map<number, Call>()
  #settle: { resolve(result: string): void; reject(reason: unknown): void } | undefined
  #thread: Thread | undefined
  #awaited: number | undefined
  #ending: Ending | undefined
  #printed = ''
  #leftMs: number
  #clock: { timer: NodeJS.Timeout; since: number } | undefined

  constructor(script: Script, pool: Pool) {
    this.#script = script
    this.#pool = pool
    this.#leftMs = script.limits.seconds * 1000
    this.result = new Promise((resolve, reject) => (this.#settle = { resolve, reject }))
    script.signal.addEventListener('abort', this.#onAbort)
    if (script.signal.aborted) this.#onAbort()
    else if (Buffer.byteLength(script.source) > script.limits.outputMegabytes * MEGABYTE)
      this.#fail(explainLimit('source', undefined, script))
    else pool.admit(this)
  }

  begin(thread: Thread): void {
    const { source, servers, limits } = this.#script
    this.#thread = thread
    // A script that was read from a file may begin with a byte order mark, which Lua's `load` refuses.
    thread.run({ source: source.replace(/^\uFEFF/, ''), servers, limits })
    this.#setClock(true)
  }

  onReport(report: Report): void {
    if (report.type === 'call') this.#call(report)
    else if (report.type === 'await') this.#awaited = report.id
    else if (report.type === 'print') this.#printed += report.text
    else if (report.type === 'limit') this.#fail(explainLimit(report.limit, report.line, this.#script))
    else {
      this.#ending = report.ending
      this.#leaveThread(report.isReusable)
    }
    this.#advance()
  }

  onLoss(cause: string): void {
    this.#thread = undefined
    this.#fail(`The script was stopped: ${cause}.`)
  }

  readonly #onAbort = () => this.#finish()?.reject(this.#script.signal.reason)

  #call({ id, server, tool, arguments: text, line }: Report & { type: 'call' }): void {
    const label = `${server}.${tool}${line ? ` (line ${line})` : ''}`
    const call: Call = { label, controller: new AbortController(), isWaiting: false }
    this.#calls.set(id, call)
    const onWaiting = (isWaiting: boolean) => {
      call.isWaiting = isWaiting
      this.#advance()
    }
    const ask = async () => {
      try {
        const { signal } = call.controller
        call.answer = {
          result: await this.#script.call({ server, tool, arguments: text, line, signal, onWaiting }),
        }
      } catch (error) {
        call.answer = { rejection: messageOf(error) }
      }
      this.#advance()
    }
    void ask()
  }

  #openCalls(): Call[] {
    return [...this.#calls.values()].filter((call) => !call.answer)
  }

  #advance(): void {
    if (!this.#settle) return
    if (this.#thread) this.#serve(this.#thread)
    else if (this.#ending) {
      // Calls that were never awaited still run to their end: one may be a write.
      const open = this.#openCalls()
      if (open.length === 0) this.#conclude(this.#ending)
      else this.#setClock(!open.every((call) => call.isWaiting))
    }
  }

  #serve(thread: Thread): void {
    const call = this.#calls.get(this.#awaited ?? 0)
    if (call?.answer) {
      this.#calls.delete(this.#awaited ?? 0)
      thread.answer(call.answer)
    }
    const isParked = call !== undefined && !call.answer && call.isWaiting
    this.#setClock(!isParked)
    if (!this.#pool.setParked(thread, isParked))
      this.#fail(
        `The script was stopped: the most that may wait for a person at once is ${this.#pool.size.parked}. Try again later.`,
      )
  }

  #setClock(isRunning: boolean): void {
    if (isRunning) {
      this.#clock ??= {
        timer: setTimeout(() => this.#timeOut(), Math.min(Math.max(this.#leftMs, 0), LONGEST_TIMER_MS)),
        since: performance.now(),
      }
    } else if (this.#clock) {
      clearTimeout(this.#clock.timer)
      this.#leftMs -= performance.now() - this.#clock.since
      this.#clock = undefined
    }
  }

  #timeOut(): void {
    const failure = this.#ending?.failure
    const limit = explainLimit('seconds', this.#thread?.line, this.#script)
    this.#fail(failure ? `${explainFailure(failure, this.#script)}\n\n${limit}` : limit)
  }

  #conclude({ result, failure }: Ending): void {
    if (failure) return this.#fail(explainFailure(failure, this.#script))
    const [note] = this.#unseenFailures()
    const given = result ?? textResult([explainNoResult(this.#script), ...this.#printout()].join('\n\n'))
    this.#finish()?.resolve(note ? withNote(given, note) : given)
  }

  #fail(explanation: string): void {
    const cancelled = listed(
      'These calls were cancelled, and may or may not have taken effect:',
      this.#openCalls().map((call) => call.label),
    )
    const text = [explanation, ...cancelled, ...this.#unseenFailures(), ...this.#printout()].join('\n\n')
    this.#finish()?.resolve(errorResult(text))
  }

  #unseenFailures(): string[] {
    const failures = [...this.#calls.values()].flatMap(({ label, answer }) => {
      const outcome = answer && outcomeOf(answer)
      return outcome && 'failure' in outcome ? `${label}: ${outcome.failure}` : []
    })
    return listed('These calls were never awaited, and failed:', failures)
  }

  #printout(): string[] {
    return this.#printed ? [`Printed:\n${this.#printed.trimEnd()}`] : []
  }

  #leaveThread(isReusable: boolean): void {
    const thread = this.#thread
    this.#thread = undefined
    if (thread) this.#pool.release(thread, isReusable)
  }

  /** Lets go of everything. Gives the means to settle the result, the first time only. */
  #finish() {
    const settle = this.#settle
    this.#settle = undefined
    this.#script.signal.removeEventListener('abort', this.#onAbort)
    this.#setClock(false)
    this.#pool.withdraw(this)
    this.#leaveThread(false)
    for (const call of this.#openCalls()) call.controller.abort(new Error('The script was stopped.'))
    return settle
  }
}
