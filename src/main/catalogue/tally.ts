// The figures of one tool, in memory that does not grow with its calls.
import type { LatencyPoint } from '../../shared/servers.ts'
import type { CountedCall } from '../store/tool-calls.ts'

const BUCKET_WIDTH = Math.log(1.01)
const RECENT_CALLS = 200
const MOST_SAMPLES = 40

export class Tally {
  calls = 0
  errors = 0
  /** The calls that the server answered. */
  answered = 0
  /** The ids of answered calls, evenly spread over them all. */
  samples: number[] = []
  #stride = 1
  #recent: LatencyPoint[] = []
  /** Each holds durations within 1% of each other, and stands for them by the longest. */
  readonly #buckets = new Map<number, { count: number; longest: number }>()

  get recent(): LatencyPoint[] {
    return this.#recent.slice(-RECENT_CALLS).toSorted((a, b) => a.at - b.at)
  }

  add({ id, at, status, ms }: CountedCall): void {
    this.calls++
    if (status === 'error') this.errors++
    if (ms === null) return
    const key = Math.floor(Math.log(Math.max(ms, 0.01)) / BUCKET_WIDTH)
    const bucket = this.#buckets.get(key)
    if (bucket) {
      bucket.count++
      bucket.longest = Math.max(bucket.longest, ms)
    } else this.#buckets.set(key, { count: 1, longest: ms })
    if (this.#recent.push({ at, ms, isError: status === 'error' }) > 2 * RECENT_CALLS)
      this.#recent = this.#recent.slice(-RECENT_CALLS)
    if (this.answered++ % this.#stride === 0 && this.samples.push(id) > MOST_SAMPLES) {
      this.samples = this.samples.filter((_, index) => index % 2 === 0)
      this.#stride *= 2
    }
  }

  /** By nearest rank, so each is the duration of a real call. */
  percentiles(...shares: number[]): (number | null)[] {
    const keys = Int32Array.from(this.#buckets.keys()).sort()
    return shares.map((share) => {
      let left = Math.ceil(share * this.answered)
      const key = keys.find((each) => (left -= this.#buckets.get(each)?.count ?? 0) <= 0)
      return key === undefined ? null : (this.#buckets.get(key)?.longest ?? null)
    })
  }
}
