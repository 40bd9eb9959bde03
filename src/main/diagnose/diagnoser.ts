// Keeps the store's findings up to date, behind ingest. An examination lives in memory, so one that a restart cut
// short begins again. It then comes to the same findings, and so does another process.
import type { Database } from '../store/database.ts'
import { finishDiagnosis, forgetFindings, saveFindings, saveStanding } from '../store/findings.ts'
import { toSessionDetail, type StoredSession } from '../store/rows.ts'
import { CHECKS, CHECKS_VERSION } from './checks/index.ts'
import { Examination } from './examination.ts'

const STEP_MS = 10
/** How often a live session is asked what is wrong now. */
const PRESENT_MS = 500

interface Patient {
  stored: StoredSession
  examination?: Examination
  isBehind: boolean
  nextPresent: number
  /** What was last stored as standing, to spare writing the same again. */
  standing?: string
}

const isDone = (stored: StoredSession) =>
  stored.ending !== null &&
  stored.checks_version === CHECKS_VERSION &&
  stored.checked_record === stored.last_record

export class Diagnoser {
  readonly #db: Database
  /** In the order of their turns. */
  readonly #patients = new Map<number, Patient>()
  #revision = -1

  constructor(db: Database) {
    this.#db = db
  }

  /** Takes one short step. Gives whether there is more to do at once. */
  step(now: number): boolean {
    const deadline = performance.now() + STEP_MS
    this.#admit()
    const due = [...this.#patients.values()].filter((each) => each.isBehind || now >= each.nextPresent)
    // Old sessions are begun one at a time, the newest first, and never keep a live one waiting.
    const isBegun = ({ stored, examination }: Patient) => stored.ending === null || examination !== undefined
    const waiting = due.filter((each) => !isBegun(each))
    const turns = due.filter(isBegun)
    if (turns.every(({ stored, isBehind }) => stored.ending === null || !isBehind))
      turns.push(...waiting.slice(-1))
    for (const patient of turns) {
      this.#treat(patient, now)
      if (performance.now() > deadline) return true
    }
    return waiting.length > 0 || turns.some(({ isBehind }) => isBehind)
  }

  #admit(): void {
    const revision = this.#db.number('SELECT revision FROM counters')
    if (revision === this.#revision) return
    const changed = this.#db.all<StoredSession>(
      'SELECT * FROM sessions WHERE revision > ? ORDER BY revision',
      this.#revision,
    )
    this.#revision = revision
    for (const stored of changed) {
      const known = this.#patients.get(stored.key)
      if (stored.hidden || stored.purge_through !== null || isDone(stored)) this.#patients.delete(stored.key)
      else if (known) Object.assign(known, { stored, isBehind: true })
      else this.#patients.set(stored.key, { stored, isBehind: true, nextPresent: 0 })
    }
  }

  #treat(patient: Patient, now: number): void {
    const db = this.#db
    const { stored } = patient
    // If storing fails, the session is examined afresh: nothing that was found may be lost.
    const examination = patient.examination ?? this.#begin(stored)
    patient.examination = undefined
    examination.session = toSessionDetail(stored)
    const isAtEnd = !patient.isBehind || db.read(() => examination.advance())
    const hasEnded = isAtEnd && stored.ending !== null
    const standing =
      hasEnded || (isAtEnd && now >= patient.nextPresent) ? examination.standing(now) : undefined
    const isOver = hasEnded && !examination.isProvisional
    saveFindings(db, stored.key, examination.lasting.takeNews())
    if (standing) {
      const news = standing.takeNews()
      const stamp = JSON.stringify(news, (key, value: unknown) => (key.endsWith('At') ? undefined : value))
      if (stamp !== patient.standing) saveStanding(db, stored.key, news)
      Object.assign(patient, { standing: stamp, nextPresent: now + PRESENT_MS })
    }
    if (isOver) finishDiagnosis(db, stored.key, stored.last_record)
    Object.assign(patient, { examination, isBehind: !isAtEnd })
    this.#patients.delete(stored.key)
    if (!isOver) this.#patients.set(stored.key, patient)
  }

  #begin(stored: StoredSession): Examination {
    if (stored.checks_version !== CHECKS_VERSION) forgetFindings(this.#db, stored.key, CHECKS_VERSION)
    return new Examination(this.#db, stored, CHECKS)
  }
}
