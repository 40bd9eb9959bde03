// The proxy's side of one hook's thread. Whatever the hook does, each invocation gets a verdict in bounded time.
import { readFileSync, realpathSync, statSync } from 'node:fs'
import { basename } from 'node:path'
import { Worker } from 'node:worker_threads'
import { messageOf, UserError } from '../../shared/errors.ts'
import { formatDuration } from '../../shared/format.ts'
import { decodeText, encodingOf } from '../system/files.ts'
import type { Order, Word } from './host.ts'
import type { HookFunction, Invocation, Verdict } from './invoke.ts'

const LOAD_MS = 15_000
const PROBE_MS = 1000
/** A hook that hangs or exits this often in this time is turned off. */
const MOST_STRIKES = 5
const STRIKE_MS = 10 * 60_000
const UNTOUCHED: Verdict = { kind: 'untouched' }

export interface HookOptions {
  /** The thread's entry. */
  entry: string
  limitMs: number
  print: (text: string) => void
  /** Takes what is said while no session has used the hook. */
  report: (problem: string) => void
}

interface Pending extends Order {
  settle: (verdict: Verdict) => void
  report: (problem: string) => void
  /** Runs from when the hook has begun on it. */
  timer?: NodeJS.Timeout
}

/** Node would call UTF-16 a syntax error, and quietly misread an older encoding. */
function requireUtf8(bytes: Buffer): void {
  if (encodingOf(bytes) !== 'utf-8') throw new Error('it is UTF-16, so save the file as UTF-8')
  decodeText(bytes)
}

export class HookThread {
  readonly name: string
  #file: string
  readonly #options: HookOptions
  readonly #pending = new Map<number, Pending>()
  #names: HookFunction[] = []
  #worker: Worker | undefined
  #isLoaded = false
  #lastNumber = 0
  #unbegun = 0
  #strikes: number[] = []
  /** Runs while an order has not been begun, and starts again with each that is. */
  #watchdog: NodeJS.Timeout | undefined
  /** Tells the session that used the hook last. */
  #report: (problem: string) => void

  constructor(file: string, options: HookOptions) {
    this.name = basename(file)
    this.#file = file
    this.#options = options
    this.#report = (problem) => options.report(`The hook ${this.name} ${problem}`)
  }

  /** False for good once the hook has been given up on. */
  has(name: HookFunction): boolean {
    return this.#names.includes(name)
  }

  async start(): Promise<void> {
    const given = this.#file
    try {
      const stats = statSync(given, { throwIfNoEntry: false })
      if (!stats?.isFile()) throw new Error(stats ? 'it is not a file' : 'there is no such file')
      requireUtf8(readFileSync(given))
      this.#file = realpathSync(given)
      await this.#load()
    } catch (error) {
      throw new UserError(`Cannot load the hook ${given}: ${messageOf(error).replace(/\.$/, '')}.`)
    }
  }

  /** Never rejects. `report` takes what goes wrong beside this invocation, as the end of a sentence. */
  run(invocation: Invocation, report: (problem: string) => void): Promise<Verdict> {
    return new Promise((settle) => this.#order({ invocation, settle, report }))
  }

  close(): void {
    this.#names = []
    this.#stop()
    for (const number of this.#pending.keys()) this.#settle(number, UNTOUCHED)
  }

  #order(order: Omit<Pending, 'number'>): void {
    const pending = { ...order, number: ++this.#lastNumber }
    this.#pending.set(pending.number, pending)
    if (this.#isLoaded) this.#send(pending)
  }

  #send({ number, invocation }: Pending): void {
    this.#worker?.postMessage({ number, invocation } satisfies Order)
    const { limitMs } = this.#options
    if (++this.#unbegun === 1) this.#watch(invocation ? limitMs : PROBE_MS)
  }

  #watch(ms: number): void {
    clearTimeout(this.#watchdog)
    if (this.#unbegun > 0) this.#watchdog = setTimeout(() => this.#restart('blocked its thread'), ms)
  }

  #load(): Promise<void> {
    return new Promise((resolve, reject) => {
      const worker = (this.#worker = new Worker(this.#options.entry, { workerData: this.#file }))
      const end = (problem: string) => {
        if (worker !== this.#worker) return
        if (this.#isLoaded) return this.#restart(problem)
        this.#stop()
        reject(new Error(problem))
      }
      this.#watchdog = setTimeout(() => end(`it was still loading after ${LOAD_MS / 1000} s`), LOAD_MS)
      worker.on('error', (error) => end(`crashed with ${messageOf(error)}`))
      worker.on('exit', (code) => end(`exited with code ${code}`))
      worker.on('message', (word: Word) => {
        if (worker !== this.#worker) return
        if (word.type === 'unloadable') return end(word.problem)
        if (word.type !== 'loaded') return this.#hear(word)
        clearTimeout(this.#watchdog)
        this.#names = word.names
        this.#isLoaded = true
        for (const pending of this.#pending.values()) this.#send(pending)
        resolve()
      })
    })
  }

  #hear(word: Word): void {
    if (word.type === 'done') this.#settle(word.number, word.verdict)
    else if (word.type === 'begun') this.#begun(word.number)
    else if (word.type === 'stray-error') this.#report(`threw ${word.problem}, outside any message.`)
    else if (word.type === 'printed' && word.isStdout) this.#report(`printed: ${word.text.trimEnd()}`)
    else if (word.type === 'printed') this.#options.print(word.text)
  }

  #begun(number: number): void {
    const { limitMs } = this.#options
    this.#unbegun--
    this.#watch(limitMs)
    const pending = this.#pending.get(number)
    if (!pending?.invocation) return
    this.#report = pending.report
    pending.timer = setTimeout(() => {
      this.#settle(number, { kind: 'failed', problem: `did not finish in ${formatDuration(limitMs)}` })
      // A promise that never settles leaves the thread, and the hook's state, usable. A busy loop does not.
      if (this.#strike()) this.#order({ settle() {}, report() {} })
    }, limitMs)
  }

  #settle(number: number, verdict: Verdict): void {
    const pending = this.#pending.get(number)
    this.#pending.delete(number)
    clearTimeout(pending?.timer)
    pending?.settle(verdict)
  }

  /** What the hook had begun on is given up. The rest waits for the new thread. */
  #restart(problem: string): void {
    const pending = [...this.#pending.values()]
    // A probe follows a time-out, which has been counted.
    const isCounted = pending.some(({ invocation }) => !invocation)
    const begun = pending.filter(({ timer, invocation }) => timer ?? !invocation)
    this.#stop()
    for (const { number } of begun) this.#settle(number, { kind: 'failed', problem })
    if (!isCounted && !this.#strike()) return
    this.#report(`${problem}, and is started again.`)
    this.#load().catch((error: unknown) => this.#giveUp(`could not be loaded again (${messageOf(error)})`))
  }

  /** Gives whether the hook stays on. */
  #strike(): boolean {
    const now = performance.now()
    this.#strikes = [...this.#strikes.filter((at) => now - at < STRIKE_MS), now]
    if (this.#strikes.length < MOST_STRIKES) return true
    this.#giveUp(`hung or exited ${MOST_STRIKES} times`)
    return false
  }

  #giveUp(problem: string): void {
    this.#report(`${problem}, and is off until the proxy starts again.`)
    this.close()
  }

  #stop(): void {
    clearTimeout(this.#watchdog)
    void this.#worker?.terminate()
    this.#worker = undefined
    this.#isLoaded = false
    this.#unbegun = 0
  }
}
