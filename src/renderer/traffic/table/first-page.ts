// The table is what a window opens on, so requests that set off much work wait for its first rows.
import { useCallList } from './call-list.ts'

/** The store may be busy for long, as with a migration. */
const LONGEST_WAIT_MS = 1500

export const firstPageShown = new Promise<void>((resolve) => {
  setTimeout(resolve, LONGEST_WAIT_MS)
  const stop = useCallList.subscribe(({ page, error }) => {
    if (page === null && error === undefined) return
    stop()
    // A hidden window paints nothing.
    if (document.hidden) resolve()
    else requestAnimationFrame(() => setTimeout(resolve))
  })
})
