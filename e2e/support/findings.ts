import { examine } from '../../src/main/diagnose/examine.ts'
import { VIOLATIONS } from '../../src/main/diagnose/violations/index.ts'
import { openStore } from './recording.ts'

/** The violations in all that a sandbox has recorded, and any check that failed. Notes are left out. */
export const violationsIn = (box) =>
  openStore(box).read((db) =>
    db
      .all('SELECT id FROM sessions')
      .flatMap(({ id }) => examine(db, id, Date.now(), VIOLATIONS))
      .filter(({ severity, code }) => severity !== 'note' || code === 'check-failed')
      .map(({ server, code, message }) => `${server} ${code}: ${message}`),
  )
