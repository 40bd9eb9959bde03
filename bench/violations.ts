import { openStore, record } from '../e2e/support/recording.ts'
import { examine } from '../src/main/diagnose/examine.ts'
import { VIOLATIONS } from '../src/main/diagnose/violations/index.ts'
import { compare, timed } from './measure.ts'

const CALLS = 50_000
const INFO = { name: 'bench', version: '1' }
const AGREED = { protocolVersion: '2025-11-25', capabilities: { tools: {} } }
const SCHEMA = { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] }

/** A healthy session in which each call has arguments and a structured result to check. */
async function examined(box) {
  const { id, say, call, end } = record(box)
  const ask = (method, params, result) => {
    say('client', { id: method, method, params })
    say('server', { id: method, result })
  }
  ask('initialize', { ...AGREED, clientInfo: INFO }, { ...AGREED, serverInfo: INFO })
  say('client', { method: 'notifications/initialized' })
  ask('tools/list', {}, { tools: [{ name: 'read', inputSchema: SCHEMA, outputSchema: SCHEMA }] })
  for (let n = 0; n < CALLS; n++) {
    const input = { path: `/notes/${n}` }
    call('read', input, {
      content: [{ type: 'text', text: JSON.stringify(input) }],
      structuredContent: input,
    })
  }
  end()
  const { store, read } = openStore(box)
  store.catchUp()
  const ms = await timed(async () => {
    const [finding] = read(examine, id, Date.now(), VIOLATIONS)
    if (finding) throw new Error(`A healthy session has a finding: ${finding.message}`)
  })
  return { rate: (2 * CALLS * 1000) / ms }
}

export async function violations(rounds) {
  const { sluice } = await compare({ sluice: examined }, Math.min(rounds, 3))
  return [{ what: 'Violations: frames checked a second', value: sluice.rate, unit: '/s', atLeast: 30_000 }]
}
