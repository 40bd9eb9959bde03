// Each parser gets input past its limits, awkward values in every place, and then damaged samples for as long as there is time.
import assert from 'node:assert/strict'
import { watched } from '../e2e/fuzz/watched.ts'

const SECONDS = 90
/** Of processor time, for hundreds of megabytes. */
const SLOWEST_CASE_MS = 10_000

export async function run(box, { scale, seed }) {
  const reports = await watched(['cases', 'sweep', 'fuzz'], box.home, {
    seed,
    seconds: SECONDS * scale,
    withHuge: true,
  })
  const faults = reports.flatMap(({ fault }) => fault ?? [])
  assert.ok(faults.length === 0, faults.join('\n\n'))
  const having = (key) => reports.filter((report) => key in report)
  const [cases, targets] = [having('ms'), having('runs')]
  const [slowest] = cases.toSorted((a, b) => b.ms - a.ms)
  assert.ok(slowest.ms < SLOWEST_CASE_MS, `${slowest.name} took ${slowest.ms} ms.`)
  const total = (key) => having(key).reduce((sum, report) => sum + report[key], 0)
  return [
    `${total('runs')} damaged inputs to ${targets.length} parsers, ${total('refused')} refused`,
    `${total('swept')} awkward values in JSON samples`,
    `${cases.length} fixed cases, the slowest in ${Math.round(slowest.ms)} ms`,
  ]
}
