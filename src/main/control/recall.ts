// Reads from a session's recording what its wrapper, which passes bytes unread, needs for a restart.
import type { Database } from '../store/database.ts'
import { transcriptOf } from '../store/transcript.ts'
import { idAt, objectOr } from '../protocol/message.ts'
import { tryParse } from '../../shared/json-text.ts'
import { LASTING, LISTEN } from './standing.ts'
import type { Recalled } from './wire.ts'

/** A held call has not reached the server, so it is left out and will go to the new process. */
export function recall(db: Database, session: string): Recalled[] {
  const calls = db.all<{ id: number }>(
    `SELECT id FROM calls WHERE session = (SELECT key FROM sessions WHERE id = ?)
     AND target IS NULL AND (status = 'pending' OR (status = 'ok' AND requester = 'client' AND method IN (${LASTING.map(() => '?').join()})))
     ORDER BY id`,
    session,
    ...LASTING,
  )
  return calls.flatMap(({ id }): Recalled[] => {
    const { requester, method, status, turns } = transcriptOf(db, id)
    const { request = '', response, replacement } = turns.at(-1) ?? {}
    const from = requester === 'server' ? 'server' : 'client'
    // A hook, an override or a person answered, so no server has had it.
    if (status === 'ok' && !response) return []
    if (status === 'ok')
      return [
        { from, text: request },
        { from: 'server', text: replacement ?? response ?? '' },
      ]
    // Between two rounds it is the client's turn.
    if (response || replacement) return []
    if (method === LISTEN || LASTING.includes(method)) return [{ from, text: request }]
    const rpcId = idAt({ text: request, value: objectOr(tryParse(request)) }, 'id')
    return [{ from, text: `{"jsonrpc":"2.0","id":${rpcId},"method":${JSON.stringify(method)}}` }]
  })
}
