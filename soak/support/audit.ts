// What must hold of a store and of the machine, whatever was done to them.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import Sqlite from 'better-sqlite3'
import { databaseFile } from '../../src/main/system/home.ts'
import { eventually } from './app.ts'

/** Opens a database with none of Sluice's own code, which would set a damaged one aside. */
export function inspect(file, work) {
  const db = new Sqlite(file, { fileMustExist: true, timeout: 60_000 })
  try {
    return work(db)
  } finally {
    db.close()
  }
}

const WRONG_TOTALS = `SELECT id FROM sessions WHERE NOT hidden AND (
  (calls, errors, denied) != (SELECT count(*), total(status = 'error'), total(status = 'denied') FROM calls WHERE session = key)
  OR (bytes, gaps) != (SELECT total(length(body)), total(kind = 'gap') FROM frames WHERE session = key AND parent IS NULL))`
const INDEXABLE = `SELECT id FROM frames WHERE call IS NOT NULL AND id <= (SELECT indexed_frame FROM counters)
  EXCEPT SELECT id FROM unindexed_frames`

export function assertSound(home) {
  inspect(databaseFile(home), (db) => {
    const none = (sql, message) => assert.deepEqual(db.prepare(`${sql} LIMIT 5`).pluck().all(), [], message)
    assert.equal(db.pragma('integrity_check', { simple: true }), 'ok')
    db.exec("INSERT INTO frame_text (frame_text) VALUES ('integrity-check')")
    none(`${INDEXABLE} EXCEPT SELECT rowid FROM frame_text`, 'The text index has passed over frames.')
    none(`SELECT rowid FROM frame_text EXCEPT SELECT id FROM (${INDEXABLE})`, 'The text index has strays.')
    none(WRONG_TOTALS, "Sessions' totals differ from their calls and frames.")
  })
}

/** Finds processes by the sandbox's folder in their arguments, as wrappers, servers and state hosts have it. */
export async function assertNoneLeft(box) {
  if (process.platform === 'win32') return 'processes not listed on Windows'
  const left = () =>
    execFileSync('ps', ['-A', '-ww', '-o', 'pid=,args='], { encoding: 'utf8', maxBuffer: Infinity })
      .split('\n')
      .filter((line) => line.includes(box.folder))
  await eventually('no process is left', () => assert.deepEqual(left(), []) ?? true)
  return '0 processes left'
}
