// Ten times the input must cost about ten times the processor time, however awkward its shape.
import assert from 'node:assert/strict'
import { watched } from '../e2e/fuzz/watched.ts'

const worded = ({ name, n, ms, ratio }) =>
  `${name}: ${ratio.toFixed(1)} times, ${Math.round(ms)} ms at n = ${n}`

export async function run(box) {
  const reports = (await watched(['growth'], box.home, {})).toSorted((a, b) => b.ratio - a.ratio)
  const superlinear = reports.filter(({ isSuperlinear }) => isSuperlinear)
  assert.ok(superlinear.length === 0, superlinear.map(worded).join('\n'))
  const median = reports[reports.length >> 1].ratio
  return [
    `${reports.length} shapes`,
    `median ${median.toFixed(1)} times`,
    `the worst is ${worded(reports[0])}`,
  ]
}
