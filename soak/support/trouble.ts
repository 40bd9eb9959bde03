// One drill for every kind of trouble with the data folder. The trouble comes twice: first on an empty folder with
// everything started in it, then in mid-traffic, with more started in it on the data that is there.
import assert from 'node:assert/strict'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { rules, save } from '../../e2e/support/guarded.ts'
import { databaseFile, launcherFile } from '../../src/main/system/home.ts'
import { eventually, startApp } from './app.ts'
import { assertNoneLeft, assertSound, inspect } from './audit.ts'
import { httpClient, listener, NO_STATE, routeTo, wrapper } from './clients.ts'

const POLICY = {
  tools: {
    write: rules({ rate_limit: '100000/day' }),
    secret: rules({ action: 'deny', on_deny: 'Not this one.' }),
    buy: rules({ action: 'require_approval' }),
  },
}
/** Longer than a writer waits before it tries again. */
const RETRY_MS = 1200
/** So that a few calls use up what room is left in a file's last block. */
const padding = 'x'.repeat(6000)

async function startProxies(box, round) {
  const policy = ['-c', save(join(box.folder, 'policy.yaml'), POLICY)]
  const guarded = (client) => ({ ...client, isGuarded: true })
  return Promise.all([
    wrapper(box, `wrapper${round}`),
    listener(box, `listener${round}`),
    wrapper(box, `guarded-wrapper${round}`, ...policy).then(guarded),
    listener(box, `guarded-listener${round}`, ...policy).then(guarded),
  ])
}

/** What needs no state goes by the policy as ever. What does is either counted, or refused and not run. */
async function exercise(client, tally) {
  for (const until = performance.now() + RETRY_MS; performance.now() < until; await sleep(50)) {
    tally.passed.push([client.name, await client.passes('read', { padding })])
    if (!client.isGuarded) continue
    await client.refuses('secret', /Not this one/)
    const { text, runs, tag } = await client.call('write')
    assert.match(text, runs === 0 ? NO_STATE : /^run/)
    if (runs === 0) tally.refused++
    else tally.passed.push([client.name, tag])
  }
}

async function assertRecovered(box, clients, apps) {
  await sleep(RETRY_MS)
  for (const client of clients) {
    const tag = await client.passes(client.isGuarded ? 'write' : 'read')
    for (const app of apps)
      await eventually(
        `the app shows ${client.name}'s call`,
        async () => (await app.calls(`${tag} status:ok`)).length === 1,
      )
  }
  for (const app of apps)
    await eventually('the notices are gone', async () => assert.deepEqual(await app.notices(), []) ?? true)
  await eventually('the launcher is there', () => existsSync(launcherFile(box.home)))
  for (const client of clients.filter(({ isGuarded }) => isGuarded)) {
    const bought = client.passes('buy')
    await apps[0].allow(await apps[0].nextHold())
    await bought
  }
  for (const { id, name } of await apps[0].call('sessions.list'))
    if (name.startsWith('wrapper'))
      await eventually(`the app reaches ${name}`, () => apps[0].call('live.restart', { session: id }), 5000)
}

/** Gives how many calls are not stored, each of which must be marked by a gap in its server's sessions. */
function assertLossesShow(home, passed) {
  return inspect(databaseFile(home), (db) => {
    const copies = db.prepare(
      "SELECT count(*) FROM frames WHERE kind = 'request' AND instr(body, CAST(? AS BLOB))",
    )
    const gaps = db.prepare('SELECT total(gaps) FROM sessions WHERE name = ?')
    return passed.filter(([name, tag]) => {
      const found = copies.pluck().get(tag)
      assert.ok(found <= 1, `A call of ${name} is stored twice.`)
      assert.ok(found === 1 || gaps.pluck().get(name) > 0, `A call of ${name} is missing, and no gap shows.`)
      return found === 0
    }).length
  })
}

/** `stopsWrites`: nothing new can be made in the folder while the trouble lasts. */
export async function drill(box, { begin, end, stopsWrites }) {
  const tally = { passed: [], refused: 0 }
  const exerciseAll = (clients) => Promise.all(clients.map((client) => exercise(client, tally)))
  box.defer(end)

  await begin()
  const [clients, apps] = [await startProxies(box, 1), [await startApp(box)]]
  await exerciseAll(clients)
  if (stopsWrites) {
    for (const { name, peer } of clients)
      assert.match(peer.stderr, /cannot record/, `${name} did not say so.`)
    for (const client of clients.filter(({ isGuarded }) => isGuarded)) {
      for (const tool of ['write', 'buy']) await client.refuses(tool, NO_STATE)
      assert.match(client.peer.stderr, /state\.db cannot be used/)
    }
    await eventually('the app says so', async () => (await apps[0].notices()).includes('store-failed'))
    const { code, stderr } = await box.run('sessions')
    assert.match(`${code} ${stderr}`, /^1 sluice: Cannot open .*sluice\.db.*\n$/)
  }
  await end()
  await assertRecovered(box, clients, apps)

  const route = await apps[0].call('routes.save', { route: routeTo(box, 'route') })
  clients.push(httpClient(box, 'route', route.url))
  await Promise.all([exerciseAll(clients), sleep(RETRY_MS / 2).then(begin)])
  clients.push(...(await startProxies(box, 2)))
  apps.push(await startApp(box))
  await exerciseAll(clients)
  const [stored, listed] = [await apps[0].call('sessions.list'), await box.run('sessions')]
  assert.ok(stored.length > 0 && listed.code === 0, `What is stored cannot be read: ${listed.stderr}`)
  await end()
  await assertRecovered(box, clients, apps)

  for (const { name, peer } of clients)
    assert.ok(!peer || peer.stderr.split('cannot record').length <= 2, `${name} warned more than once.`)
  for (const { peer } of [...clients, ...apps]) await peer?.kill('SIGTERM')
  assert.deepEqual(
    (await box.json('sessions')).filter(({ ending }) => !ending),
    [],
  )
  assertSound(box.home)
  return [
    `${tally.passed.length} calls passed ${clients.length - 1} proxies and a route`,
    `${assertLossesShow(box.home, tally.passed)} of them in marked gaps`,
    `${tally.refused} refused for want of a counter`,
    'all recovered twice',
    await assertNoneLeft(box),
  ]
}
