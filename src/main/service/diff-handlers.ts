// The part of the API that compares. It has a worker of its own, and lets other calls in between a comparison's steps.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Handlers } from '../../shared/api.ts'
import type { CatalogueSource, SessionDiff } from '../../shared/diff/api.ts'
import { UserError } from '../../shared/errors.ts'
import { diffCalls, previousCall } from '../diff/calls.ts'
import { compareCatalogues, noCatalogue, offeredByFile, offeredIn, type Offered } from '../diff/catalogues.ts'
import { compareSessions, noCalls } from '../diff/sessions.ts'
import type { Store } from '../store/store.ts'
import type { MethodOf } from './api-worker.ts'

const TURN_MS = 8
const LISTED_OF_A_KIND = 500

export function diffHandlers(store: Store): Handlers<MethodOf<'diff'>> {
  function offeredBy(source: CatalogueSource): Offered {
    if (typeof source === 'string') return store.use((db) => offeredIn({ db, session: source }))
    const offered = offeredByFile(source.text)
    if (offered) return offered
    throw noCatalogue(source.name, source.text)
  }

  let latest = 0
  return {
    'diff.calls': (input) => store.use((db) => diffCalls(db, input)),
    'diff.previous': ({ id }) => store.use((db) => previousCall(db, id)),
    'diff.catalogues': ({ before, after, ignore }) =>
      compareCatalogues(offeredBy(before), offeredBy(after), ignore),
    async 'diff.sessions'({ before, after, ignore }) {
      const own = ++latest
      const diff: SessionDiff = { counts: noCalls(), calls: [] }
      const steps = store.use((db) =>
        compareSessions({ db, session: before }, { db, session: after }, ignore, 1),
      )
      let turnEnd = performance.now() + TURN_MS
      for (const step of steps) {
        if (step === 'same') diff.counts.same++
        else if (step && diff.counts[step.kind]++ < LISTED_OF_A_KIND) diff.calls.push(step)
        if (performance.now() < turnEnd) continue
        await nextTurn()
        if (own !== latest) throw new UserError('Another comparison was started.', 'unavailable')
        turnEnd = performance.now() + TURN_MS
      }
      return diff
    },
  }
}
