// Learns the secrets whose repeats an agent must not see. All sessions share them, as a filter reads across sessions.
import type { FrameKind } from '../../shared/model.ts'
import { KnownSecrets } from '../share/known-secrets.ts'
import type { Database } from '../store/database.ts'

const MOST_SECRETS = 2000
/** Of the newest traffic, so that the first answer from a large store does not take minutes. */
const MOST_FRAMES = 100_000
const MOST_BYTES = 100_000_000

export class Learner {
  #known = new KnownSecrets(MOST_SECRETS)
  #through = 0

  /** Gives all that is known once the frames since the last call are read. */
  catchUp(db: Database, configured: string[]): KnownSecrets {
    const [newest = 0] = db.numbers('SELECT coalesce(max(id), 0) AS value FROM frames')
    // Old ones make way for new. Ids go back when the newest session is deleted.
    if (newest < this.#through || (newest > this.#through && this.#known.isFull)) {
      this.#known = new KnownSecrets(MOST_SECRETS)
      this.#through = 0
    }
    for (const secret of configured) this.#known.add(secret)
    const frames = db
      .prepare('SELECT kind, body FROM frames WHERE id > ? ORDER BY id DESC LIMIT ?')
      .iterate(this.#through, MOST_FRAMES) as Iterable<{ kind: FrameKind; body: Buffer }>
    let bytes = 0
    for (const frame of frames) {
      this.#known.learnFrame(frame)
      if (this.#known.isFull || (bytes += frame.body.length) > MOST_BYTES) break
    }
    this.#through = newest
    return this.#known
  }
}
