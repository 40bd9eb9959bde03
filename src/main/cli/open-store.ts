import { formatCount } from '../../shared/format.ts'
import { Store } from '../store/store.ts'
import { dataFolder } from '../system/home.ts'
import { tell } from './output.ts'

const WRITE_WAIT_MS = 1500
const PROGRESS_AFTER_MS = 2000
/** Retention gets this long at each command, so that it holds for those who never open the app. */
const PRUNING_MS = 1000

/** The store, caught up with the journal, with any notices printed. */
export function openStore(): Store {
  const store = new Store(dataFolder(), WRITE_WAIT_MS)
  let nextReport = performance.now() + PROGRESS_AFTER_MS
  store.catchUp((frames) => {
    if (performance.now() < nextReport) return
    nextReport = performance.now() + PROGRESS_AFTER_MS
    tell(`reading the journal: ${formatCount(frames)} frames so far`)
  })
  store.pruneFor(PRUNING_MS)
  for (const { message } of store.notices) tell(message)
  process.once('exit', () => store.close())
  return store
}
