// Times each shape at one size and at ten times that, and reports on each: `{ name, n, bytes, ms, ratio }`.
import { partsOf } from './damage.ts'
import { processorMs } from './input.ts'
import { SHAPES } from './shapes.ts'
import { wordsFor } from './targets.ts'

/** A shorter time is mostly noise. */
const LEAST_MS = 8
const LARGEST_BYTES = 1_000_000
/** Linear growth gives 10, and quadratic 100. Caches and the collector take what lies between. */
const MOST_RATIO = 30
const ATTEMPTS = 3

const bytesIn = (parts) => parts.reduce((sum, { bytes }) => sum + bytes.length, 0)

export default async function measure({ only = '' }, place, tell) {
  for (const [target, shapes] of Object.entries(SHAPES))
    for (const [shape, make] of Object.entries(shapes)) {
      const name = `${target}: ${shape}`
      if (!new RegExp(only).test(name)) continue
      async function timed(n) {
        const parts = partsOf(make(n))
        tell(`reading ${name}, with n = ${n}`)
        const start = processorMs()
        await wordsFor(target, parts, place)
        return { n, bytes: bytesIn(parts), ms: processorMs() - start }
      }
      const leastMs = async (n) => Math.min((await timed(n)).ms, (await timed(n)).ms)

      const fixedMs = await leastMs(1)
      let small = await timed(10)
      const isTooShort = ({ ms, bytes }) => ms < fixedMs + LEAST_MS && bytes < LARGEST_BYTES
      // The first run at a size may be slow only because it compiles.
      while (isTooShort(small) || isTooShort((small = await timed(small.n)))) small = await timed(small.n * 2)
      let report = { ratio: Infinity }
      for (let attempt = 0; attempt < ATTEMPTS && report.ratio > MOST_RATIO; attempt++) {
        // What is quadratic gets worse with size, and a step in the collector's work is left behind.
        if (attempt > 0) small = await timed(small.n * 2)
        const large = await timed(10 * small.n)
        const ratio = (large.ms - fixedMs) / Math.max(small.ms - fixedMs, LEAST_MS / 2)
        if (ratio < report.ratio) report = { name, ...large, ratio }
      }
      tell({ ...report, isSuperlinear: report.ratio > MOST_RATIO })
    }
}
