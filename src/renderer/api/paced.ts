import { sleep } from './sleep.ts'

/** The service gets this many times as long to rest as a load took. */
const REST_FACTOR = 4

/** Spaces out the repeats of a load, the more so the slower it is. The first one is not delayed. */
export function paced<T>(load: () => Promise<T>, leastRestMs: number): () => Promise<T> {
  let nextAt = 0
  return async () => {
    const wait = nextAt - performance.now()
    if (wait > 0) await sleep(wait)
    const start = performance.now()
    try {
      return await load()
    } finally {
      const end = performance.now()
      nextAt = end + Math.max(leastRestMs, (end - start) * REST_FACTOR)
    }
  }
}
