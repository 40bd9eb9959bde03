// The user's stars and notes on calls.
import type { CheckedInput } from '../../shared/api.ts'
import type { CallRow } from '../../shared/model.ts'
import { callRow } from './calls.ts'
import type { Database } from './database.ts'
import { touchSession } from './rows.ts'

export function annotateCall(db: Database, { id, ...change }: CheckedInput<'calls.annotate'>): CallRow {
  return db.write(() => {
    const call = callRow(db, id)
    const starred = change.starred ?? call.starred
    const note = change.note === undefined ? call.note : change.note?.trim() || null
    if (starred || note) db.run('REPLACE INTO annotations VALUES (?, ?, ?)', id, Number(starred), note)
    else db.run('DELETE FROM annotations WHERE call = ?', id)
    touchSession(db, db.number('SELECT session FROM calls WHERE id = ?', id))
    return { ...call, starred, note }
  })
}
