// Prints every speed target in one table. A target beside a peer is a ratio to that peer in the same run.
import { cpus } from 'node:os'
import { parseArgs } from 'node:util'
import { gateway } from './gateway.ts'
import { http } from './http.ts'
import { ingest } from './ingest.ts'
import { policy } from './policy.ts'
import { scale } from './scale.ts'
import { screen } from './screen.ts'
import { violations } from './violations.ts'
import { wrapper } from './wrapper.ts'

const SECTIONS = { wrapper, ingest, violations, screen, http, policy, gateway, scale }

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: 'string', default: '11' } },
})
const chosen = positionals.length > 0 ? positionals : Object.keys(SECTIONS)
if (!chosen.every((name) => name in SECTIONS)) {
  console.error(`The sections are ${Object.keys(SECTIONS).join(', ')}.`)
  process.exit(2)
}

const figure = (value, unit) =>
  `${value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 1 : 0 })} ${unit}`

/** A row is judged by its ratio to `beside`; a `context` is only shown. Some rows have no target. */
function cells({ what, value, unit, beside, context = beside, atMost, atLeast }) {
  const judged = beside ? value / beside.value : value
  const limit = atMost ?? atLeast
  return [
    what,
    figure(value, unit),
    context ? `${context.name}, ${figure(context.value, unit)}` : '',
    beside ? `${judged.toFixed(2)}×` : '',
    limit === undefined ? '' : `${atMost ? '≤' : '≥'} ${beside ? `${limit}×` : figure(limit, unit)}`,
    limit === undefined ? '' : (atMost ? judged <= atMost : judged >= atLeast) ? 'met' : 'MISSED',
  ]
}

const table = [['Measure', 'Sluice', 'Beside', 'Ratio', 'Target', 'Result'], Array(6).fill('---')]
for (const name of chosen) {
  console.error(`Measuring ${name}…`)
  table.push(...(await SECTIONS[name](Number(values.rounds))).map(cells))
}
const widths = table[0].map((_, column) => Math.max(...table.map((row) => row[column].length)))
for (const row of table)
  console.log(`| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
console.log(`\nNode ${process.versions.node} on ${process.platform}, ${cpus().length} × ${cpus()[0]?.model}.`)
