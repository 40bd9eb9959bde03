// Findings, and the calls that they mark. Storing one twice changes nothing, so any process may.
import type { CheckedInput } from '../../shared/api.ts'
import type { Evidence, Finding } from '../../shared/findings.ts'
import { SEVERITIES } from '../../shared/model.ts'
import type { Database, SqlValue } from './database.ts'
import { fromJson, touchSession } from './rows.ts'

export type NewFinding = Omit<Finding, 'session' | 'server'>
type Description = Pick<Finding, 'message' | 'evidence'>

export interface CallMark {
  call: number
  finding: NewFinding
  /** Where it is not the finding's own. */
  own: Description | null
}

export interface News {
  findings: NewFinding[]
  marks: CallMark[]
}

function insert(db: Database, session: number, { findings, marks }: News, isStanding: boolean): void {
  const ids = new Map<NewFinding, number>()
  for (const finding of findings) {
    const { code, subject, severity, title, side, message, fix, evidence, call, frame } = finding
    const id = db.number(
      `INSERT INTO findings (session, code, subject, is_standing, rank, title, side, message, fix, evidence, call,
         frame, count, first_at, last_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
       ON CONFLICT DO UPDATE SET count = max(count, excluded.count), last_at = max(last_at, excluded.last_at)
       RETURNING id`,
      session,
      code,
      subject,
      Number(isStanding),
      SEVERITIES.indexOf(severity),
      title,
      side,
      message,
      fix,
      JSON.stringify(evidence),
      call,
      frame,
      finding.count,
      finding.firstAt,
      finding.lastAt,
    )
    ids.set(finding, id)
  }
  for (const { call, finding, own } of marks)
    db.run(
      'INSERT OR IGNORE INTO call_findings SELECT id, ?, ? FROM calls WHERE id = ?',
      ids.get(finding) ?? null,
      own && JSON.stringify(own),
      call,
    )
}

function remove(db: Database, where: string, ...values: SqlValue[]): void {
  db.run(`DELETE FROM call_findings WHERE finding IN (SELECT id FROM findings WHERE ${where})`, ...values)
  db.run(`DELETE FROM findings WHERE ${where}`, ...values)
}

function recount(db: Database, session: number): void {
  const count = (rank: number) => `(SELECT count(*) FROM findings WHERE session = key AND rank = ${rank})`
  db.run(
    `UPDATE sessions SET error_findings = ${count(0)}, warning_findings = ${count(1)} WHERE key = ?`,
    session,
  )
}

/** Does nothing to a session that another process has deleted meanwhile. */
function change(db: Database, session: number, work: () => void): void {
  db.write(() => {
    if (!db.number('SELECT NOT hidden FROM sessions WHERE key = ?', session)) return
    work()
    recount(db, session)
    touchSession(db, session)
  })
}

export function saveFindings(db: Database, session: number, news: News): void {
  if (news.findings.length > 0) change(db, session, () => insert(db, session, news, false))
}

/** Replaces the findings that hold only for the moment. One that still stands keeps its first time. */
export function saveStanding(db: Database, session: number, news: News): void {
  const standing = 'session = ? AND is_standing'
  const before = db.all<Pick<Finding, 'code' | 'subject' | 'firstAt'>>(
    `SELECT code, subject, first_at AS firstAt FROM findings WHERE ${standing}`,
    session,
  )
  if (before.length === 0 && news.findings.length === 0) return
  for (const finding of news.findings) {
    const known = before.find(({ code, subject }) => code === finding.code && subject === finding.subject)
    if (known) finding.firstAt = finding.lastAt = known.firstAt
  }
  change(db, session, () => {
    remove(db, standing, session)
    insert(db, session, news, true)
  })
}

/** Drops what other checks found, ahead of examining the session with those of this version. */
export function forgetFindings(db: Database, session: number, version: number): void {
  change(db, session, () => {
    remove(db, 'session = ?', session)
    db.run('UPDATE sessions SET checks_version = ?, checked_record = -1 WHERE key = ?', version, session)
  })
}

export function finishDiagnosis(db: Database, session: number, lastRecord: number): void {
  db.run('UPDATE sessions SET checked_record = ? WHERE key = ?', lastRecord, session)
}

/** Findings quote frames, so they go when the frame that they quote does, or the session. */
export function removeFindings(db: Database, session: number, throughFrame: number): void {
  const isHidden = db.number('SELECT hidden FROM sessions WHERE key = ?', session)
  const where = 'session = ? AND coalesce(frame, call, 0) <= ? AND (? OR NOT is_standing)'
  remove(db, where, session, throughFrame, isHidden)
  recount(db, session)
}

type StoredFinding = Omit<Finding, 'severity' | 'evidence'> & {
  rank: number
  evidence: string
  own?: string | null
}

const COLUMNS = `sessions.id AS session, sessions.name AS server, code, subject, rank, title, side, message, fix,
  evidence, findings.call, frame, count, first_at AS firstAt, findings.last_at AS lastAt`
const VISIBLE = 'findings JOIN sessions ON sessions.key = findings.session AND NOT hidden'
const ORDER = 'ORDER BY rank, findings.last_at DESC, findings.id'

const toFinding = ({ rank, evidence, own, ...rest }: StoredFinding): Finding => ({
  ...rest,
  severity: SEVERITIES[rank] ?? 'note',
  evidence: fromJson<Evidence[]>(evidence) ?? [],
  ...fromJson<Description>(own ?? null),
})

/** `rest` continues `SELECT … FROM findings`, joined with their sessions. */
export const selectFindings = (db: Database, rest: string, ...values: SqlValue[]): Finding[] =>
  db.all<StoredFinding>(`SELECT ${COLUMNS} FROM ${VISIBLE} ${rest}`, ...values).map(toFinding)

export const listFindings = (db: Database, { session, limit }: CheckedInput<'findings.list'>): Finding[] =>
  db
    .all<StoredFinding>(
      `SELECT ${COLUMNS} FROM ${VISIBLE} ${session === undefined ? '' : 'WHERE sessions.id = ?'} ${ORDER} LIMIT ?`,
      ...(session === undefined ? [] : [session]),
      limit,
    )
    .map(toFinding)

export const findingsOfCall = (db: Database, call: number): Finding[] =>
  db
    .all<StoredFinding>(
      `SELECT ${COLUMNS}, own FROM ${VISIBLE} JOIN call_findings ON finding = findings.id
       WHERE call_findings.call = ? ${ORDER}`,
      call,
    )
    .map(toFinding)
