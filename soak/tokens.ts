// Each route of each of Sluice's listeners refuses a caller with no token or a wrong one, and admits the right one.
import assert from 'node:assert/strict'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { METHODS, request } from 'node:http'
import { connect } from 'node:net'
import { join, relative } from 'node:path'
import { text as textOf } from 'node:stream/consumers'
import { inSandbox } from '../bench/measure.ts'
import { startAuthServer } from '../e2e/support/auth-server.ts'
import { filesHolding } from '../e2e/support/files.ts'
import { addressOf, INITIALIZE, POST_HEADERS } from '../e2e/support/front.ts'
import { gatewayArgs } from '../e2e/support/gateway.ts'
import { guarded, guardedServer, rules, runs } from '../e2e/support/guarded.ts'
import { mockUpstream, rpc } from '../e2e/support/mock-upstream.ts'
import { freePort } from '../e2e/support/ports.ts'
import { toolCall } from '../e2e/support/remote.ts'
import { fixture, ROOT, script } from '../e2e/support/sandbox.ts'
import { MESSAGES_PATH, PATHS } from '../src/main/proxy/listener/listener.ts'
import { api } from '../src/shared/api.ts'
import { count, eventually, startApp } from './support/app.ts'

const SOURCE = join(ROOT, 'src/main')
const TOKEN = 'the-right-token'
const VERBS = METHODS.filter((method) => method !== 'CONNECT')
const UPGRADE = {
  connection: 'upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': 13,
  'sec-websocket-key': btoa('sixteen letters.'),
}

const wrongTokens = (right) => [
  '',
  'wrong',
  'undefined',
  right.slice(0, -1),
  `${right}x`,
  right.toUpperCase(),
]
const bearer = (token) => ({ authorization: `Bearer ${token}` })
let refusals = 0

async function statusOf(origin, path, method = 'GET', headers = {}) {
  const sent = request(origin, { path, method, headers: { ...POST_HEADERS, ...headers }, agent: false })
  sent.on('error', () => {}).end(method === 'POST' ? rpc(INITIALIZE) : undefined)
  const [response] = await Promise.race([once(sent, 'response'), once(sent, 'upgrade')])
  response.socket.destroy()
  return response.statusCode
}

async function assertRefused(status, ...asked) {
  assert.equal(await statusOf(...asked), status, JSON.stringify(asked))
  refusals++
}

async function assertShut(origin, paths, right) {
  for (const path of ['/', '/no/such/path', ...paths]) {
    for (const verb of VERBS) await assertRefused(401, origin, path, verb)
    for (const token of wrongTokens(right))
      for (const [verb, more] of [
        ['GET'],
        ['GET', UPGRADE],
        ['POST'],
        ['POST', { expect: '100-continue' }],
        ['DELETE'],
      ]) {
        await assertRefused(401, origin, path, verb, { ...more, ...bearer(token) })
        await assertRefused(401, origin, `${path}?token=${token}`, verb, more)
      }
    for (const foreign of [{ origin: 'http://elsewhere.test' }, { host: 'elsewhere.test' }])
      await assertRefused(403, origin, path, 'POST', { ...bearer(right), ...foreign })
  }
}

async function webHost(box) {
  const { origin, searchParams } = new URL((await box.ui()).url)
  const token = searchParams.get('token')
  await assertShut(origin, ['/api', '/download/job'], token)
  const files = readdirSync(join(ROOT, 'out/renderer'), { recursive: true, encoding: 'utf8' })
  for (const path of [...files, ...Object.keys(api).map((call) => `api/${call}`)])
    for (const more of [{}, UPGRADE]) await assertRefused(401, origin, encodeURI(`/${path}`), 'GET', more)
  assert.equal(await statusOf(origin, '/', 'GET', bearer(token)), 200)
  assert.equal(await statusOf(origin, `/api?token=${token}`, 'GET', UPGRADE), 101)
}

async function adminApi(box) {
  const origin = `http://127.0.0.1:${await freePort()}`
  const policy = { tools: { echo: rules({ action: 'require_approval' }) } }
  const peer = guarded(box, policy, '--enable-admin-api', '--admin-addr', new URL(origin).host)
  await peer.initialize()
  peer.send(toolCall('held', 'echo'))
  const { id } = await eventually('a call waits', async () => (await box.json('approvals', 'list'))[0])
  const token = readFileSync(join(box.home, 'admin-token'), 'utf8').trim()
  const get = async (path) => (await fetch(origin + path, { headers: bearer(token) })).json()
  // It lists its own routes to a caller who names none.
  const routes = (await get('/')).error.match(/\/api\/[\w/]+/g).map((route) => route.replace('ID', id))
  await assertShut(origin, routes, token)
  assert.equal((await get(`/api/pending/${id}`)).status, 'pending')
  assert.deepEqual(runs(box), [])
}

async function listeners(box) {
  const upstream = await mockUpstream(box)
  const command = ['--', ...fixture('raw-server.js')]
  const mock = ['mock', 'serve', join(ROOT, 'e2e/fixtures/formats/mock-1/notes.yaml')]
  const starts = [
    ...Object.keys(PATHS).flatMap((kind) =>
      [command, ['--upstream', upstream.url]].map((server) => [
        '--transport',
        kind,
        '--token',
        TOKEN,
        ...server,
      ]),
    ),
    [...mock, '--transport', 'http', '--token', TOKEN],
    [...gatewayArgs(box, { far: upstream.url }), '--port', '0', '--token', TOKEN],
  ]
  const urls = await Promise.all(starts.map(async (args) => (await addressOf(box, args)).url))
  const config = { token: TOKEN, port: await freePort() }
  box.env.SLUICE_HOME = box.folder
  gatewayArgs(box, { far: upstream.url }, config)
  const app = await startApp(box)
  await app.call('gateway.start')
  urls.push(`http://127.0.0.1:${config.port}/mcp`)
  const reached = upstream.seen.length
  for (const url of urls)
    await assertShut(new URL(url).origin, [...Object.values(PATHS), `${MESSAGES_PATH}key`], TOKEN)
  assert.deepEqual(
    upstream.seen.slice(reached).filter(({ message }) => message.params?.clientInfo?.name === 'raw'),
    [],
  )
  for (const { origin, pathname } of urls.map((url) => new URL(url)))
    assert.ok(
      ![401, 403].includes(
        await statusOf(origin, pathname, pathname === PATHS.sse ? 'GET' : 'POST', bearer(TOKEN)),
      ),
    )
}

async function controlSocket(box) {
  const peer = box.start(['--', ...guardedServer(box)])
  await peer.initialize()
  const folder = join(box.home, 'control')
  const name = await eventually('the socket is open', () =>
    readdirSync(folder).find((each) => each.endsWith('.json')),
  )
  const { format, address, token } = JSON.parse(readFileSync(join(folder, name), 'utf8'))
  const hello = { format, session: name.replace('.json', '') }
  const answersTo = async (...lines) => {
    const socket = connect({ path: address }).end(lines.map((line) => `${JSON.stringify(line)}\n`).join(''))
    return (await textOf(socket))
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).type)
  }
  const types = /type Order =.*?\n\n/s
    .exec(readFileSync(join(SOURCE, 'control/wire.ts'), 'utf8'))[0]
    .match(/(?<=type: ')\w+/g)
  for (const order of types.map((type) => ({ ...hello, type, request: toolCall(1, 'echo'), messages: [] })))
    for (const wrong of [undefined, null, true, [token], ...wrongTokens(token)]) {
      // The second line would be obeyed if the first had opened the door.
      assert.deepEqual(await answersTo({ ...order, token: wrong }, order), ['error'])
      refusals++
    }
  await peer.request('ping')
  assert.deepEqual(runs(box), [])
  assert.deepEqual(await answersTo({ ...hello, token }), ['welcome'])
}

async function signInCallback(box) {
  const auth = await startAuthServer(box)
  const login = box.start(['login', auth.url, '--no-open'])
  const address = new URL(
    await login.until(() => /http\S+\/authorize\S+/.exec(login.stderr + login.stdout)?.[0]),
  )
  const { origin, pathname } = new URL(address.searchParams.get('redirect_uri'))
  const state = address.searchParams.get('state')
  const paths = [
    pathname,
    `/other?state=${state}`,
    ...wrongTokens(state).map((wrong) => `${pathname}?code=c&state=${wrong}`),
  ]
  for (const path of paths) for (const verb of VERBS) await assertRefused(400, origin, path, verb)
  assert.deepEqual(auth.grants, [])
  await (await fetch(address)).text()
  assert.equal(await login.exited, 0)
}

async function outgoingProxy(box) {
  const web = await mockUpstream(box, ({ send }) => send(200))
  const peer = box.start([
    '--outgoing',
    '--',
    ...script('console.log(process.env.HTTP_PROXY); process.stdin.resume()'),
  ])
  const { origin, username, password } = new URL(await peer.nextLine())
  const login = (word) => ({ 'proxy-authorization': `Basic ${btoa(`${username}:${word}`)}` })
  for (const headers of [{}, ...wrongTokens(password).map(login)]) {
    for (const verb of VERBS) await assertRefused(407, origin, web.url, verb, headers)
    await assertRefused(407, origin, web.url, 'GET', { ...UPGRADE, ...headers })
    const [response, socket] = await once(
      request(origin, { method: 'CONNECT', path: new URL(web.url).host, headers }).end(),
      'connect',
    )
    socket.destroy()
    assert.equal(response.statusCode, 407)
  }
  assert.equal(web.seen.length, 0)
  assert.equal(await statusOf(origin, web.url, 'GET', login(password)), 200)
}

/** By the file that opens each. */
const DOORS = {
  'admin/admin-api.ts': adminApi,
  'control/control.ts': controlSocket,
  'oauth/callback.ts': signInCallback,
  'outgoing/http/proxy.ts': outgoingProxy,
  // The database checks the login.
  'outgoing/tcp.ts': undefined,
  'proxy/listener/listener.ts': listeners,
  // It only tries whether a port is free.
  'system/addresses.ts': undefined,
  'web/web-host.ts': webHost,
}

export async function run() {
  const opening = filesHolding(SOURCE, 'createServer').map((file) =>
    relative(SOURCE, file).replaceAll('\\', '/'),
  )
  assert.deepEqual(
    opening.filter((file) => !file.endsWith('.test.ts')).toSorted(),
    Object.keys(DOORS),
    'A listener is not swept.',
  )
  const doors = Object.values(DOORS).filter(Boolean)
  for (const door of doors) await inSandbox(door)
  return [`${count(refusals)} requests refused by ${doors.length} kinds of listener`]
}
