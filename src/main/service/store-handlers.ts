// The part of the API that reads or writes the database, and so runs in the store's worker.
import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import { recall } from '../control/recall.ts'
import { annotateCall } from '../store/annotations.ts'
import { getCall } from '../store/calls.ts'
import { fieldValues } from '../store/field-values.ts'
import { findingsOfCall, listFindings } from '../store/findings.ts'
import { frameBytes, getFrame, logOfSession } from '../store/frames.ts'
import { findingsOfProblem, overviewOfProblems } from '../store/problems.ts'
import { deleteSession, purgeSome } from '../store/retention.ts'
import { deleteFilter, listFilters, saveFilter } from '../store/saved-filters.ts'
import { pageOfSequence, positionOfMoment } from '../store/sequence.ts'
import { getSession, listSessions, updateSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'
import { logAround, marksOfCalls, relativesOfCall } from '../store/timeline.ts'
import { listTools } from '../store/tools.ts'
import { readSettings, updateSettings } from '../system/settings-file.ts'
import { listingHandlers } from './listing-handlers.ts'
import type { StoreMethod } from './store-thread.ts'
import type { Upkeep } from './upkeep.ts'

export const storeHandlers = (
  home: string,
  store: Store,
  upkeep: Upkeep,
): Handlers<Exclude<StoreMethod, `servers.${string}`>> => ({
  'sessions.list': () => store.use(listSessions),
  'sessions.get': ({ id }) => store.use((db) => getSession(db, id)),
  'sessions.update': (input) => store.use((db) => updateSession(db, input)),
  'sessions.standing'({ session }) {
    store.catchUp()
    const behind = store.notices.find(({ code }) => code === 'database-locked' || code === 'store-failed')
    if (behind) throw new UserError(behind.message, 'unavailable')
    return store.use((db) => recall(db, session))
  },
  async 'sessions.delete'({ id }) {
    store.use((db) => deleteSession(db, id))
    while (store.use(purgeSome)) await nextTurn()
    return null
  },

  ...listingHandlers(store),
  'calls.annotate': (input) => store.use((db) => annotateCall(db, input)),
  'calls.get': ({ id, reveal }) => store.use((db) => getCall(db, id, reveal)),
  async 'calls.dryRun'(input) {
    // Policies and their YAML would slow the worker's start.
    const { dryRunOnStore } = await import('./dry-run.ts')
    return store.use((db) => dryRunOnStore(db, input))
  },
  'tools.list': (input) => store.use((db) => listTools(db, input)),

  'frames.get': ({ id, reveal }) => store.use((db) => getFrame(db, id, reveal)),
  'frames.bytes': ({ id }) => store.use((db) => frameBytes(db, id).toString('base64')),
  'frames.log': (input) => store.use((db) => logOfSession(db, input)),

  'filters.list': () => listFilters(home),
  'filters.save': (input) => saveFilter(home, input),
  'filters.delete': ({ name }) => deleteFilter(home, name),
  'filters.values': (input) => store.use((db) => fieldValues(db, input)),

  'problems.overview': () => store.use((db) => overviewOfProblems(db, Date.now())),
  'problems.findings': (input) => store.use((db) => findingsOfProblem(db, input)),
  'calls.marks': ({ ids }) => store.use((db) => marksOfCalls(db, ids)),
  'calls.relatives': ({ id }) => store.use((db) => relativesOfCall(db, id)),
  'frames.sequence': (input) => store.use((db) => pageOfSequence(db, input)),
  'frames.position': (input) => store.use((db) => positionOfMoment(db, input)),
  'frames.logAround': (input) => store.use((db) => logAround(db, input)),

  'findings.list': (input) => store.use((db) => listFindings(db, input)),
  'findings.ofCall': ({ id }) => store.use((db) => findingsOfCall(db, id)),

  'settings.get': () => readSettings(home).settings,
  'settings.update'(changes) {
    upkeep.pruneSoon()
    return updateSettings(home, changes)
  },
})
