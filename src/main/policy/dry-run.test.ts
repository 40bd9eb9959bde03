import { expect, test } from 'vitest'
import { dryRun } from './dry-run.ts'
import { parsePolicy } from './parse.ts'

function stopsOf(rules, calls) {
  const { policy } = parsePolicy(`version: 1\ntools: { t: { rules: [${rules}] } }`)
  const recorded = calls.map((call, id) => ({
    id,
    server: 's',
    tool: 't',
    arguments: '{}',
    at: 0,
    outcome: 'ok',
    ...call,
  }))
  return dryRun(policy, recorded).stops.map(({ id, outcome }) => `${id} ${outcome}`)
}

test('counters follow the recorded times and servers, and a JSON-RPC error gives quota back', () => {
  const calls = [
    { outcome: 'failed' },
    { outcome: 'other' },
    { at: 59_999 },
    { server: 'other' },
    { at: 60_000 },
  ]
  expect(stopsOf('{ rate_limit: 1/minute }', calls)).toEqual(['2 denied'])
})

test('a held call uses quota, and a reused result does not', () => {
  const rules = '{ rate_limit: 2/day }, { idempotent_window: 1s }, { action: require_approval }'
  const calls = [
    { arguments: '{"a":1,"b":2}' },
    { arguments: '{"b":2,"a":1}', at: 999 },
    { arguments: '{"a":1,"b":2}', at: 1000 },
    { at: 1001 },
  ]
  expect(stopsOf(rules, calls)).toEqual(['0 held', '2 held', '3 denied'])
})
