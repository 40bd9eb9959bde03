// Feeds each target damaged input, and reports on each: `{ name, runs, refused, fault? }`.
import assert from 'node:assert/strict'
import fc from 'fast-check'
import { damaged, partsOf } from './damage.ts'
import { TARGETS, wordsFor } from './targets.ts'

/** Long repeats are counted, so that the input can be read and made again. */
const shown = (parts) =>
  JSON.stringify(parts.map(({ bytes }) => bytes.toString('latin1')))
    .replaceAll(/(.{1,12}?)\1{50,}/g, (run, unit) => `«${unit} × ${run.length / unit.length}»`)
    .slice(0, 8000)

/** Each target gets `runs` inputs, or a tenth if it is slow, or else as many as fit in its share of `seconds`. */
export default async function fuzz({ seed, runs, seconds, only = '' }, place, tell) {
  const chosen = Object.entries(TARGETS).filter(([name]) => new RegExp(only).test(name))
  const weightOf = ({ isSlow }) => (isSlow ? 4 : 1)
  const weights = chosen.reduce((sum, [, target]) => sum + weightOf(target), 0)
  for (const [name, target] of chosen) {
    tell(`reading the samples of ${name}`)
    for (const sample of target.samples) {
      const words = await wordsFor(name, partsOf(sample), place)
      assert.deepEqual(words, [], `A sample of ${name} is not valid.`)
    }
    const report = { name, runs: 0, refused: 0 }
    const property = fc.asyncProperty(damaged(target), async (parts) => {
      tell(`reading ${name} with seed ${seed}: ${shown(parts)}`)
      report.runs++
      if ((await wordsFor(name, parts, place)).length > 0) report.refused++
    })
    const { counterexample, errorInstance } = await fc.check(property, {
      seed,
      // Three edits at most are small enough already.
      endOnFailure: true,
      numRuns: seconds ? 1e9 : Math.ceil(runs / (target.isSlow ? 10 : 1)),
      skipAllAfterTimeLimit: seconds && (seconds * 1000 * weightOf(target)) / weights,
      maxSkipsPerRun: 0,
    })
    if (counterexample)
      report.fault = `${name} with seed ${seed}: ${errorInstance.stack}\n${shown(counterexample[0])}`
    tell(report)
  }
}
