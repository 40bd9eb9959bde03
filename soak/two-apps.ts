// Two apps on one data folder, as when `sluice ui` runs beside the desktop app.
import assert from 'node:assert/strict'
import { policyFlags, rules } from '../e2e/support/guarded.ts'
import { send } from '../e2e/support/remote.ts'
import { fixture } from '../e2e/support/sandbox.ts'
import { replaceFile } from '../src/main/system/files.ts'
import { gatewayFile } from '../src/main/system/home.ts'
import { count, eventually, startApp } from './support/app.ts'
import { assertNoneLeft, assertSound } from './support/audit.ts'
import { httpClient, routeTo, wrapper } from './support/clients.ts'

const CALLS = 20_000
const HOLDS = 50

const listens = (url) =>
  send(new URL('/nothing', url)).then(
    () => true,
    () => false,
  )

/** Of two decisions at once, one counts, and the call goes by that one. */
async function raceForHolds(apps, client, rounds) {
  let allowed = 0
  for (let round = 0; round < rounds; round++) {
    const held = client.call('buy')
    const { id } = await apps[0].nextHold()
    const verdicts = round % 2 ? ['allow', 'deny'] : ['deny', 'allow']
    const decided = await Promise.allSettled(
      apps.map((app, index) =>
        app.call('holds.decide', { id, decision: { verdict: verdicts[index], scope: 'once' } }),
      ),
    )
    const winners = verdicts.filter((_, index) => decided[index].status === 'fulfilled')
    assert.equal(winners.length, 1)
    const { runs } = await held
    assert.equal(runs, winners[0] === 'allow' ? 1 : 0)
    allowed += runs
  }
  return `${rounds} holds decided once each, ${allowed} allowed`
}

async function ingestTogether(apps, { peer }, calls) {
  let left = calls
  const lane = async () => {
    while (left-- > 0) await peer.call('read')
  }
  await Promise.all(Array.from({ length: 16 }, lane))
  const page = { query: { filter: 'tool:read status:ok' }, offset: 0, limit: 1 }
  for (const app of apps)
    await eventually(
      'each app has each call',
      async () => (await app.call('calls.page', page)).total === calls,
    )
  return `${count(calls)} calls shown once in both`
}

export async function run(box, { scale }) {
  const [command, ...args] = fixture('modern-server.js', box.folder)
  replaceFile(gatewayFile(box.home), JSON.stringify({ port: 0, mcpClients: { shop: { command, args } } }))
  const apps = await Promise.all([startApp(box), startApp(box)])
  const [first, second] = apps
  const client = await wrapper(
    box,
    'shop',
    ...policyFlags(box, { tools: { buy: rules({ action: 'require_approval' }) } }),
  )
  const figures = [
    await ingestTogether(apps, client, Math.ceil(CALLS * scale)),
    await raceForHolds(apps, client, Math.ceil(HOLDS * scale)),
  ]

  const [kept, doomed] = [
    await first.call('routes.save', { route: routeTo(box, 'kept') }),
    await first.call('routes.save', { route: routeTo(box, 'doomed') }),
  ]
  for (const { problem } of await second.call('routes.list')) assert.match(problem, /already in use/)
  await second.call('routes.delete', { name: 'doomed' })
  await eventually('a route deleted in one app stops in the other', async () => !(await listens(doomed.url)))
  const route = httpClient(box, 'kept', kept.url)
  await route.passes('write')

  const gateway = await first.call('gateway.start')
  assert.equal(gateway.state, 'running')
  assert.match((await second.call('gateway.start')).problem, /already in use/)
  assert.match(
    await first.call('gateway.run', { id: '1', script: 'result(shop.add({ a = 2, b = 40 }):await())' }),
    /42/,
  )

  await first.peer.kill()
  await eventually('the other app takes the route over', () => listens(kept.url))
  await route.passes('write')
  await eventually('the other app takes the gateway over', () => listens(gateway.url))
  const third = await startApp(box)
  await third.call('gateway.stop')
  await eventually(
    'a gateway stopped in one app stops in the other',
    async () => !(await listens(gateway.url)),
  )

  await client.peer.end()
  for (const { peer } of [second, third]) await peer.kill('SIGTERM')
  assert.deepEqual(
    (await box.json('sessions')).filter(({ ending }) => !ending),
    [],
  )
  assertSound(box.home)
  return [...figures, 'route and gateway taken over after a kill', await assertNoneLeft(box)]
}
