import type { Finding } from '../../shared/findings.ts'
import { SEVERITIES } from '../../shared/model.ts'
import type { Database } from '../store/database.ts'
import { storedSession } from '../store/sessions.ts'
import type { CheckMaker } from './check.ts'
import { CHECKS } from './checks/index.ts'
import { Examination } from './examination.ts'

/** All that is wrong with a session as of `now`, the gravest first. It writes nothing. */
export function examine(db: Database, id: string, now: number, checks: CheckMaker[] = CHECKS): Finding[] {
  return db.read(() => {
    const stored = storedSession(db, id)
    const examination = new Examination(db, stored, checks)
    while (!examination.advance()) examination.lasting.takeNews()
    return [...examination.standing(now).findings, ...examination.lasting.findings]
      .map((finding) => ({ session: id, server: stored.name, ...finding }))
      .toSorted(
        (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity) || a.firstAt - b.firstAt,
      )
  })
}
