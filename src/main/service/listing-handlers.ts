// Lists of calls. Whatever takes long is done in steps, between which ingest and other queries have their turn.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { CallQuery, Handlers, ScanEffort } from '../../shared/api.ts'
import { pageOfCalls, positionOfCall } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { listingOf, type Listing, type Matches } from '../store/listing/listing.ts'
import type { Store } from '../store/store.ts'

interface Question<Answer> {
  query: CallQuery
  scan: ScanEffort
  /** The call that the answer turns on. */
  about?: number
  answer(listing: Listing, matches: Matches): Answer
  /** A quick way to the answer that does not need the listing. */
  meanwhile?: (db: Database) => Answer
}

async function ask<Answer>(store: Store, question: Question<Answer>): Promise<Answer> {
  const { query, scan, about, meanwhile } = question
  const attempt = (db: Database) => {
    const listing = listingOf(db)
    const isReady = (listing.isLoaded || !meanwhile) && listing.catchUp()
    if (!isReady) return meanwhile && { answer: meanwhile(db) }
    const matches = listing.match(query, scan === 'none' ? 0 : undefined, about)
    return matches.scan && scan === 'all' ? undefined : { answer: question.answer(listing, matches) }
  }
  for (; ; await nextTurn()) {
    const outcome = store.use((db) => db.read(() => attempt(db)))
    if (outcome) return outcome.answer
  }
}

/** The database has indexes for these. */
const isPlain = ({ filter, sort }: CallQuery) => filter === '' && sort === 'time'

export const listingHandlers = (
  store: Store,
): Handlers<'calls.page' | 'calls.position' | 'calls.activity'> => ({
  'calls.page': (input) =>
    ask(store, {
      ...input,
      about: input.anchor,
      answer: (listing, matches) => listing.page(matches, input),
      meanwhile: isPlain(input.query) ? (db) => pageOfCalls(db, input) : undefined,
    }),
  'calls.position': ({ query, scan, id }) =>
    ask(store, {
      query,
      scan,
      about: id,
      answer: (listing, matches) => listing.position(matches, query, id),
      meanwhile: isPlain(query) ? (db) => positionOfCall(db, query, id) : undefined,
    }),
  'calls.activity': (input) =>
    ask(store, { ...input, answer: (listing, matches) => listing.activity(matches, input) }),
})
