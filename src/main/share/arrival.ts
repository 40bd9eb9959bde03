// A session on its way from a file into the store. It has an ending from its first moment, so nothing takes it for live.
import { randomBytes } from 'node:crypto'
import { UserError } from '../../shared/errors.ts'
import type { Ending } from '../../shared/model.ts'
import { CHECKS_VERSION } from '../diagnose/checks/index.ts'
import { clientTitle } from '../protocol/introductions.ts'
import { isBusy, type Database } from '../store/database.ts'
import { toJson, touchSession, type Provenance, type StoredSession } from '../store/rows.ts'
import type { Header } from './recording-format.ts'

const STILL_RUNNING: Ending = { reason: 'closed', message: 'It was still running when it was exported.' }
const LOCK_ATTEMPTS = 20

/** Waits out the batches of other processes. */
export function writePatiently<Result>(db: Database, work: () => Result): Result {
  for (let attempt = 1; ; attempt++) {
    try {
      return db.write(work)
    } catch (error) {
      if (!isBusy(error) || attempt === LOCK_ATTEMPTS) throw error
    }
  }
}

export class Arrival {
  readonly key: number
  readonly #db: Database
  readonly #provenance: Provenance

  /** `behind` is the id in this store of its gateway's session. */
  constructor(db: Database, { session, filter }: Header, behind?: string) {
    const { id: source, name, transport, startedAt, clientInfo, rebuilt } = session
    const { command, cwd, path, upstream, listener, redacted, filtersStdout } = session
    this.#db = db
    this.#provenance = { source, filter, frames: 0, isWhole: false, rebuilt }
    this.key = writePatiently(db, () => {
      // An id names files in the data folder, so only one of Sluice's own making is kept.
      const isUsable =
        /^[\da-f]{12}$/.test(source) && !db.number('SELECT key FROM sessions WHERE id = ?', source)
      const id = isUsable ? source : randomBytes(6).toString('hex')
      const facts = { command, cwd, path, upstream, listener, redacted, filtersStdout, behind }
      const columns = {
        id,
        name,
        transport,
        label: session.label,
        started_at: startedAt,
        last_at: startedAt,
        ended_at: session.endedAt ?? startedAt,
        ending: toJson(session.ending ?? STILL_RUNNING),
        start: toJson({ id, name, transport, startedAt, ...facts, writer: { pid: 0 } }),
        client: clientInfo && clientTitle(clientInfo),
        client_info: toJson(clientInfo),
        server_info: toJson(session.serverInfo),
        protocol_version: session.protocolVersion,
        imported_at: Date.now(),
        provenance: toJson(this.#provenance),
        // Diagnosis waits for the whole session.
        checks_version: CHECKS_VERSION,
        checked_record: 0,
      }
      const names = Object.keys(columns)
      const key = db.number(
        `INSERT INTO sessions (${names.join()}) VALUES (${names.map(() => '?').join()}) RETURNING key`,
        ...Object.values(columns),
      )
      touchSession(db, key)
      return key
    })
  }

  get stored(): StoredSession {
    const stored = this.#db.get<StoredSession>(
      'SELECT * FROM sessions WHERE key = ? AND NOT hidden',
      this.key,
    )
    if (!stored) throw new UserError('The session was deleted while it was being imported.')
    return stored
  }

  /** One transaction. */
  write(work: (stored: StoredSession) => void): void {
    writePatiently(this.#db, () => {
      work(this.stored)
      this.#db.run('UPDATE sessions SET checked_record = last_record WHERE key = ?', this.key)
      touchSession(this.#db, this.key)
    })
  }

  complete(frames: number, isWhole: boolean): void {
    this.write(() =>
      this.#db.run(
        'UPDATE sessions SET provenance = ?, checks_version = 0, ended_at = max(ended_at, last_at) WHERE key = ?',
        toJson({ ...this.#provenance, frames, isWhole }),
        this.key,
      ),
    )
  }
}
