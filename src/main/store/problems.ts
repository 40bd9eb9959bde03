// Findings across sessions: grouped by server and code, and those that matter now.
import type { CheckedInput } from '../../shared/api.ts'
import type { Finding } from '../../shared/findings.ts'
import { SEVERITIES } from '../../shared/model.ts'
import type { Overview, Problem } from '../../shared/problems.ts'
import type { Database } from './database.ts'
import { selectFindings } from './findings.ts'

const MOST_PROBLEMS = 1000
const MOST_FINDINGS = 200
const MOST_PRESSING = 20
/** How long a fault that is over stays pressing: that of one call, and that of a whole session. */
const CALL_FAULT_MS = 15 * 60_000
const SESSION_FAULT_MS = 24 * 3_600_000

/** Sessions that run, or after whose end their server has not been started again. */
const CURRENT = `(SELECT key FROM sessions
  JOIN (SELECT name, max(started_at) AS newest FROM sessions WHERE NOT hidden AND imported_at IS NULL
        GROUP BY name) USING (name)
  WHERE imported_at IS NULL AND (ended_at IS NULL OR max(started_at, ended_at) >= newest))`

type StoredProblem = Omit<Problem, 'severity' | 'isCurrent'> & { gravest: number; isCurrent: number }

const listProblems = (db: Database): Problem[] =>
  db
    .all<StoredProblem>(
      `SELECT server, grouped.code, gravest, title, message, subjects, sessions, total AS count, lastAt, isCurrent
       FROM (SELECT name AS server, code, min(rank) AS gravest, max(findings.id) AS latest,
               substr(group_concat(DISTINCT subject), 1, 1000) AS subjects, count(DISTINCT session) AS sessions,
               sum(count) AS total, max(findings.last_at) AS lastAt, max(session IN ${CURRENT}) AS isCurrent
             FROM findings JOIN sessions ON key = session AND NOT hidden GROUP BY name, code) AS grouped
       JOIN findings ON findings.id = latest ORDER BY isCurrent DESC, gravest, lastAt DESC LIMIT ${MOST_PROBLEMS}`,
    )
    .map(({ gravest, isCurrent, ...rest }) => ({
      ...rest,
      severity: SEVERITIES[gravest] ?? 'note',
      isCurrent: isCurrent === 1,
    }))

/** A warning about a call that is over is left to that call's row. */
const pressingFindings = (db: Database, now: number): Finding[] =>
  selectFindings(
    db,
    `WHERE findings.session IN ${CURRENT} AND rank < 2 AND CASE
       WHEN is_standing THEN coalesce(ended_at > ?, TRUE)
       WHEN findings.call IS NULL THEN findings.last_at > ?
       ELSE rank = 0 AND findings.last_at > ? END
     ORDER BY rank, is_standing DESC, first_at DESC LIMIT ${MOST_PRESSING}`,
    now - SESSION_FAULT_MS,
    now - SESSION_FAULT_MS,
    now - CALL_FAULT_MS,
  )

export const overviewOfProblems = (db: Database, now: number): Overview =>
  db.read(() => ({ problems: listProblems(db), pressing: pressingFindings(db, now) }))

export const findingsOfProblem = (
  db: Database,
  { server, code }: CheckedInput<'problems.findings'>,
): Finding[] =>
  selectFindings(
    db,
    `WHERE sessions.name = ? AND code = ? ORDER BY findings.last_at DESC LIMIT ${MOST_FINDINGS}`,
    server,
    code,
  )
