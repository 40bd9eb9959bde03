import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { ROOT } from '../../../../e2e/support/sandbox.ts'
import './index.ts'
import { ALL, CATALOGUE } from './violation.ts'

function span([first, last]) {
  if (last === ALL[1]) return first === ALL[0] ? 'all' : `from ${first}`
  return first === ALL[0] ? `to ${last}` : `${first} to ${last}`
}

test('the docs list each violation once, as it is', () => {
  const listed = readFileSync(join(ROOT, 'docs/reference/violations.md'), 'utf8')
    .match(/^\| `.*/gm)
    .map((row) => row.replaceAll(/ +/g, ' '))
  const defined = CATALOGUE.map(
    ({ fault, revisions }) =>
      `| \`${fault.code}\` | ${fault.severity} | ${span(revisions)} | ${fault.title} |`,
  )
  expect(listed.toSorted()).toEqual(defined.toSorted())
  expect(new Set(CATALOGUE.map(({ fault }) => fault.code)).size).toBe(CATALOGUE.length)
})
