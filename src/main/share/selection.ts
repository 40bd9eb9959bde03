// What an export is made from: one session with any behind it, or those of their calls that match a filter.
import { isOutgoing, type CallRow, type SessionDetail } from '../../shared/model.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { inputOf, nameOf } from '../../shared/outgoing/labels.ts'
import type { ExportOptions } from '../../shared/share.ts'
import { callsById, idsOfCalls } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { exchangeOfCall } from '../store/exchange-text.ts'
import { exchangesFrom, type NumberedExchange } from '../store/exchanges.ts'
import { rawFramesAfter, type RawFrame } from '../store/frames.ts'
import { provenanceOf, toSessionDetail, type StoredSession } from '../store/rows.ts'
import { sessionsBehind, storedSession } from '../store/sessions.ts'
import { Redactor } from './redactor.ts'

const PAGE_FRAMES = 500
/** `problem` is cut at this length, perhaps in the middle of a secret that could then not be recognised. */
const CUT_PROBLEM = 240

/** `call` is the one that the frame belongs to. */
export type Happening = { frame: RawFrame; call: CallRow | undefined } | { exchange: NumberedExchange }

/** Gives the text of a file, piece by piece. */
export type Format = (selection: Selection) => Iterable<string>

const titleOf = ({ method, name }: CallRow): string => (name ? `${method} ${name}` : method)

export function placeOf({ kind, from }: RawFrame, call: CallRow | undefined): string {
  if (call) return `${titleOf(call)}: ${kind}`
  return from === 'stderr' ? 'stderr' : `${kind} from ${from === 'sluice' ? 'Sluice' : `the ${from}`}`
}

export class Selection {
  readonly db: Database
  readonly options: ExportOptions
  readonly stored: StoredSession
  readonly session: SessionDetail
  /** The id of the session as first recorded. */
  readonly source: string
  readonly redactor: Redactor
  /** Of the session that was asked for: this one, or the gateway's that it is behind. */
  readonly root: Selection
  /** This one, then those behind it that have something to give. */
  readonly parts: Selection[] = [this]
  /** How far the latest walk has come, from 0 to 1. */
  done = 0
  /** How many calls the format had no place for. */
  leftOut = 0
  readonly #matching: Set<number> | undefined
  #behind: Selection[] | undefined

  constructor(db: Database, options: ExportOptions, root?: Selection) {
    this.root = root ?? this
    this.db = db
    this.options = options
    this.stored = storedSession(db, options.session)
    this.session = toSessionDetail(this.stored)
    this.source = provenanceOf(this.stored)?.source ?? this.session.id
    this.redactor = root?.redactor ?? new Redactor(!options.reveal)
    this.#matching = options.filter.trim()
      ? new Set(idsOfCalls(db, { ...options, ownOnly: true }))
      : undefined
    // A trace log is one conversation, paired by id.
    if (root || options.format === 'trace') return
    for (const part of this.behind()) if (!this.#matching || part.calls > 0) this.parts.push(part)
  }

  /** All the sessions behind this one, whatever the filter and the format. */
  behind(): Selection[] {
    return (this.#behind ??= sessionsBehind(this.db, this.stored.key).map(
      ({ id }) => new Selection(this.db, { ...this.options, session: id }, this),
    ))
  }

  /** A call's parent, if that is exported too. */
  parentOf({ parent }: CallRow): CallRow | undefined {
    const [call] = parent ? callsById(this.db, [parent.id]) : []
    const part = this.root.parts.find(({ session }) => session.id === call?.session)
    return call && part?.has(call.id) ? call : undefined
  }

  get calls(): number {
    return this.#matching?.size ?? this.session.calls + this.session.outgoing
  }

  has(call: number | null): boolean {
    return !this.#matching || (call !== null && this.#matching.has(call))
  }

  hasOutgoingCalls(): boolean {
    return this.db
      .numbers('SELECT id AS value FROM calls WHERE session = ? AND target IS NOT NULL', this.stored.key)
      .some((id) => this.has(id))
  }

  /** An outgoing call, cleaned. */
  outgoingOf(call: CallRow): Exchange | undefined {
    const exchange = exchangeOfCall(this.db, call.id)
    return exchange && this.redactor.outgoing(titleOf(call), exchange)
  }

  /** The whole session's frames, whatever the filter. */
  *pages(): Generator<RawFrame[]> {
    for (let after = 0; ;) {
      const { frames, isLast } = rawFramesAfter(this.db, this.stored.key, after, PAGE_FRAMES)
      this.done = Math.min(1, (frames.at(-1)?.seq ?? Infinity) / this.stored.last_seq)
      yield frames
      if (isLast) return
      after = frames.at(-1)?.id ?? after
    }
  }

  /** Frames and exchanges in their order. */
  *happenings(): Generator<Happening> {
    let after = 0
    for (const frames of this.pages()) {
      const throughFrame = frames.at(-1)?.id ?? Number.MAX_SAFE_INTEGER
      const exchanges = exchangesFrom(this.db, this.stored.key, { open: [], after, throughFrame })
      after = exchanges.at(-1)?.number ?? after
      const due = exchanges.filter(({ calls }) => this.has(null) || calls.some((call) => this.has(call)))
      const wanted = frames.filter(({ call }) => this.has(call))
      const rows = callsById(this.db, [...new Set(wanted.flatMap(({ call }) => call ?? []))])
      const calls = new Map(rows.map((call) => [call.id, call]))
      for (const frame of wanted) {
        while (due[0] && due[0].after < frame.id) yield* due.splice(0, 1).map((exchange) => ({ exchange }))
        yield { frame, call: calls.get(frame.call ?? 0) }
      }
      for (const exchange of due) yield { exchange }
    }
  }

  /** A frame as text, cleaned. */
  textOf(frame: RawFrame, call: CallRow | undefined): string {
    return this.redactor.text(placeOf(frame, call), frame.body.toString().trim())
  }

  framesOf(call: number): RawFrame[] {
    return this.db.all(
      `SELECT id, seq, at, origin AS "from", kind, call, parent, body FROM frames
       WHERE id = ? OR (call = ? AND call != id) ORDER BY id`,
      call,
      call,
    )
  }

  cleanCall(call: CallRow): CallRow {
    if (this.options.reveal) return call
    const problem = call.problem?.length === CUT_PROBLEM ? call.problem.replace(/\S*$/, '…') : call.problem
    const { name, method, rule } = call
    const title = titleOf(call)
    return {
      ...call,
      ...this.redactor.value(`${title}: row in the table`, { name, method, rule, problem }),
      ...(isOutgoing(call) && this.#cleanLabels(call)),
      note: call.note && this.redactor.text(`${title}: your note`, call.note),
    }
  }

  /** The stored ones are cut short, which can keep a secret from being recognised. */
  #cleanLabels(call: CallRow): Pick<CallRow, 'name' | 'summary' | 'target'> {
    const exchange = exchangeOfCall(this.db, call.id)
    if (!exchange) return { name: null, summary: '', target: '' }
    const clean = this.redactor.outgoing(`${titleOf(call)}: row in the table`, {
      ...exchange,
      response: undefined,
    })
    return { name: nameOf(clean), summary: inputOf(clean), target: clean.target }
  }

  cleanExchange(exchange: NumberedExchange): NumberedExchange {
    const where = 'HTTP headers and URLs'
    return this.redactor.value(where, {
      ...exchange,
      requestHeaders: this.redactor.headers(where, exchange.requestHeaders),
    })
  }

  cleanSession(): SessionDetail {
    const { command, cwd, path, label, ...rest } = this.session
    const { redactor } = this
    return {
      ...redactor.value("the session's details", rest),
      command: redactor.value('the command', command),
      cwd: redactor.value('the working folder', cwd),
      path: redactor.value('PATH', path),
      label: redactor.value("the session's name", label),
    }
  }
}
