// Runs the checks over one session, a few frames at a time. It only reads the store.
import { messageOf } from '../../shared/errors.ts'
import type { Evidence } from '../../shared/findings.ts'
import type { CallRow, FrameKind, SessionDetail } from '../../shared/model.ts'
import { noteIntroductions, type Introductions } from '../protocol/introductions.ts'
import { readFrame, type Request } from '../protocol/message.ts'
import { callsById, openCallsOf } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { holdsExchange } from '../store/exchange-text.ts'
import { unfinishedLineOf, type RawFrame } from '../store/frames.ts'
import { provenanceOf, toSessionDetail, type StoredSession } from '../store/rows.ts'
import { sessionsBeside } from '../store/sessions.ts'
import type { Check, CheckMaker, Examined, Fault, Present, Report, SeenFrame } from './check.ts'
import { CODES_OF_A_LOG } from './checks/index.ts'
import { History, type Happening } from './history.ts'
import { Tally, type Place } from './tally.ts'

const CHECK_FAILED: Fault = {
  code: 'check-failed',
  severity: 'note',
  title: 'A check could not finish',
  fix: 'This is a fault in Sluice, and the traffic was not affected. Please report it.',
}
const MESSAGE_KINDS: FrameKind[] = ['request', 'response', 'notification']
const OPEN_REQUESTS = 10_000

const frameEvidence = ({ from, text }: SeenFrame): Evidence[] => [
  { label: from === 'stderr' ? 'On stderr' : `From the ${from}`, text },
]

export class Examination implements Examined {
  /** What frames and exchanges have shown, which stays true. */
  readonly lasting = new Tally()
  session: SessionDetail
  hasGap = false
  /** What last stood depends on sessions that may yet begin. */
  isProvisional = false
  readonly #db: Database
  readonly #key: number
  readonly #isLog: boolean
  readonly #history: History
  readonly #checks: Set<Check>
  readonly #peers: Introductions = { clientInfo: null, serverInfo: null, protocolVersion: null }
  readonly #requests = new Map<number, Request>()
  #tally = this.lasting
  #place: Place
  #seq = 0

  constructor(db: Database, stored: StoredSession, makers: CheckMaker[]) {
    this.#db = db
    this.#key = stored.key
    this.session = toSessionDetail(stored)
    this.#place = { at: stored.started_at, frame: null, call: null, evidence: () => [] }
    this.#history = new History(db, stored.key)
    this.#isLog = provenanceOf(stored)?.rebuilt === true
    this.#checks = new Set(makers.map((make) => make(this)))
  }

  get revision(): string | null {
    return this.#peers.protocolVersion
  }

  call(id: number): CallRow | undefined {
    return callsById(this.#db, [id])[0]
  }

  report(fault: Fault, report: Report): void {
    if (!this.#isLog || CODES_OF_A_LOG.has(fault.code)) this.#tally.add(fault, report, this.#place)
  }

  /** Examines a few more frames. Gives whether they were the last so far. */
  advance(): boolean {
    const { happenings, isLast } = this.#history.next()
    for (const happening of happenings) this.#see(happening)
    return isLast
  }

  /** What is wrong at this moment, once `advance` has reached the end. */
  standing(now: number): Tally {
    const standing = (this.#tally = new Tally())
    this.isProvisional = false
    const present: Present = {
      clock: now,
      now: this.session.endedAt ?? now,
      openCalls: () => openCallsOf(this.#db, this.#key),
      unfinishedLine: (side) => unfinishedLineOf(this.#db, this.#key, side),
      sessionsBetween: (from, to) => {
        this.isProvisional ||= to > now
        return this.session.imported ? [] : sessionsBeside(this.#db, this.session, from, to)
      },
    }
    this.#place = { at: present.now, frame: null, call: null, evidence: () => [] }
    this.#ask((check) => check.present?.(present))
    this.#tally = this.lasting
    return standing
  }

  #see(happening: Happening): void {
    const { at } = happening
    if ('frame' in happening) {
      const { kind, seq } = happening.frame
      if (kind === 'gap' || seq > this.#seq + 1) this.hasGap = true
      this.#seq = seq
      if (holdsExchange(kind)) return
      const frame = this.#read(happening.frame)
      this.#place = { at, frame: frame.id, call: frame.call, evidence: () => frameEvidence(frame) }
      return this.#ask((check) => check.frame?.(frame))
    }
    const { phase, exchange } = happening
    const evidence = () => [{ label: 'HTTP request', text: `${exchange.method} ${exchange.url}` }]
    this.#place = { at, frame: null, call: exchange.calls[0] ?? null, evidence }
    this.#ask((check) => check.http?.(phase, exchange))
  }

  #read({ body, ...frame }: RawFrame): SeenFrame {
    const text = body.toString()
    const reading = MESSAGE_KINDS.includes(frame.kind) ? readFrame(text) : undefined
    const message = reading?.kind === 'batch' || reading?.kind === 'noise' ? undefined : reading
    const { call, from } = frame
    const request = call === null || message?.kind === 'request' ? undefined : this.#requests.get(call)
    if (call !== null && message?.kind === 'request') this.#remember(call, message)
    // A glued answer may be a log's copy, with the real one to follow.
    if (call !== null && message?.kind === 'response' && !frame.flags.includes('glued'))
      this.#requests.delete(call)
    if (message && (from === 'client' || from === 'server'))
      noteIntroductions(this.#peers, from, message, request?.method)
    return { ...frame, text, message, request }
  }

  #remember(call: number, request: Request): void {
    this.#requests.set(call, request)
    if (this.#requests.size <= OPEN_REQUESTS) return
    const [oldest = call] = this.#requests.keys()
    this.#requests.delete(oldest)
  }

  /** Traffic can be anything, and one check that it trips must not stop the others. */
  #ask(question: (check: Check) => void): void {
    for (const check of this.#checks) {
      try {
        question(check)
      } catch (error) {
        this.#checks.delete(check)
        const message = `One check stopped here, so this session may have faults that are not listed: ${messageOf(error)}`
        this.lasting.add(CHECK_FAILED, { message, call: null }, this.#place)
      }
    }
  }
}
