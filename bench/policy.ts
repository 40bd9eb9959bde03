import { setTimeout as sleep } from 'node:timers/promises'
import { connectApi } from '../e2e/support/api.ts'
import { policyFlags, rules } from '../e2e/support/guarded.ts'
import { SLUICE } from '../e2e/support/sandbox.ts'
import { stdioClient } from './client.ts'
import { benchFixture, compare, inSandbox, latency, median, quantile, timed } from './measure.ts'

const server = benchFixture('server.js')
const CLICKS = 30

const CONDITIONS = [
  { path: 'args.text', op: 'exists', value: true },
  { path: 'args.text', op: 'neq', value: 'forbidden' },
  { path: 'args.text', op: 'not_in', value: ['a', 'b', 'c'] },
  { path: 'args.text', op: 'contains', value: 'xx' },
  { path: 'args.force', op: 'exists', value: false },
]
/** All twenty apply to the call that is measured, and one is a pattern. */
const TWENTY = Array.from({ length: 20 }, (_, index) => ({
  conditions: [
    index === 0 ? { path: 'args.text', op: 'regex', value: '^x' } : CONDITIONS[index % CONDITIONS.length],
  ],
}))

const under = (box, ...list) => [
  process.execPath,
  SLUICE,
  ...policyFlags(box, { tools: { echo: rules(...list) } }),
  '--',
  ...server,
]

const through = (commandFor) => async (box) => {
  const { client } = stdioClient(box, commandFor(box))
  await client.initialize()
  return { latency: await latency(client) }
}

/** From the request that a click sends to the app, until the client has the server's answer. */
async function releases(box) {
  const api = await connectApi(box, (await box.ui()).url)
  const { client } = stdioClient(box, under(box, { action: 'require_approval' }))
  await client.initialize()
  const delays = []
  for (let count = 0; count < CLICKS; count++) {
    const answered = client.echo(`call ${count}`)
    let hold
    while (!(hold = (await api.call('holds.list')).find(({ status }) => status === 'pending')))
      await sleep(20 + count)
    delays.push(
      await timed(() =>
        Promise.all([api.call('holds.decide', { id: hold.id, decision: { verdict: 'allow' } }), answered]),
      ),
    )
  }
  return delays
}

export async function policy(rounds) {
  const { pipe, judged, counted } = await compare(
    {
      pipe: through(() => benchFixture('plain-pipe.js', ...server)),
      judged: through((box) => under(box, ...TWENTY)),
      counted: through((box) => under(box, { rate_limit: '1000000/day' })),
    },
    rounds,
  )
  const delays = await inSandbox(releases)
  const beside = { name: 'plain pipe', value: pipe.latency }
  return [
    { what: 'Policy of 20 rules: median latency', value: judged.latency, unit: 'µs', beside, atMost: 1.8 },
    { what: 'SQLite counter: median latency', value: counted.latency, unit: 'µs', beside, atMost: 4 },
    { what: 'Click to answer, median', value: median(delays), unit: 'ms', atMost: 100 },
    { what: 'Click to answer, 95th percentile', value: quantile(delays, 0.95), unit: 'ms', atMost: 100 },
  ]
}
