import { resolveSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'
import { openStore } from './open-store.ts'

export interface Recording {
  store: Store
  session: string
}

/** The session that a `SESSION` argument names. */
export async function openRecording(given: string): Promise<Recording> {
  const store = openStore()
  return { store, session: store.use((db) => resolveSession(db, given)) }
}
