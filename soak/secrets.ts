// Plants marked secrets on every mode, and searches all that Sluice writes or prints for them.
//
// A mark says what it is. `around`: beside the bodies, so never stored. `body`: a likely secret in one. `payment`: a
// payment's credential. `repeat` and `echo`: a secret from a body or from a config, which the server repeats without its name.
import assert from 'node:assert/strict'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join, relative } from 'node:path'
import { gzipSync } from 'node:zlib'
import { inSandbox } from '../bench/measure.ts'
import { rules, save } from '../e2e/support/guarded.ts'
import { INITIALIZE_RESULT, mockUpstream } from '../e2e/support/mock-upstream.ts'
import { hasMariadb, startMariadb } from '../e2e/support/mysql.ts'
import { freePort } from '../e2e/support/ports.ts'
import { hasPostgres, startPostgres } from '../e2e/support/postgres.ts'
import { hasRedis, startRedis } from '../e2e/support/redis.ts'
import { count, eventually, startApp } from './support/app.ts'
import { Outputs } from './support/commands.ts'
import {
  onHttp,
  onRoute,
  onStdio,
  ownLines,
  scriptedCommand,
  scriptedUpstream,
  soakFixture,
  stopModes,
} from './support/modes.ts'
import { filesUnder, unwrapped } from './support/written.ts'

const MARK = /planted7(around|body|payment|repeat|echo)[a-z]*/g
const marksIn = (text) => new Map(Array.from(text.matchAll(MARK), ([mark, kind]) => [mark, kind]))

/** Which kinds a recording may hold, and must. */
const STORED = {
  plain: ['body', 'echo', 'payment', 'repeat'],
  policy: ['body', 'echo', 'repeat'],
  redact: ['echo'],
}
/** These show a recording as it is, with likely secrets masked. */
const VIEWERS = new Set(['frames', 'calls', 'doctor', 'approvals', 'proxy'])
/** The user's own configs, and the backups from which they are restored. */
const CONFIGS = /^(?:routes\.json|gateway\.json|clients[/\\])/

const text = (words) => ({ content: [{ type: 'text', text: words }] })
const SAID = [
  '$RANDOM ghp_planted7bodyshape00000000000000 https://files.test/a?sig=planted7bodysignature',
  '$RANDOM signed in with planted7repeat and planted7echovariable',
  '$RANDOM redis://app:planted7bodyurl@cache.test {"api_key":"planted7bodynested"}',
]
const TOOLS = ['login', 'refuse', 'ask'].map((name) => ({ name, inputSchema: { type: 'object' } }))
const scriptOf = (run) => ({
  initialize: { result: INITIALIZE_RESULT },
  'tools/list': { result: { tools: TOOLS } },
  login: {
    run,
    stderr: 'API_KEY=planted7bodystderr\n',
    before: [
      { method: 'notifications/message', params: { level: 'info', data: { token: 'planted7bodylog' } } },
    ],
    result: {
      content: SAID.flatMap((each) => text(each).content),
      structuredContent: { secret: 'planted7bodyresult$RANDOM' },
    },
  },
  refuse: {
    page: [403, 'planted7aroundheader and planted7aroundquery are no good'],
    error: { code: 1, message: '$RANDOM: planted7echovariable is no good, nor is token=planted7bodyerror' },
  },
  ask: { result: text('asked') },
})
const CALL = {
  arguments: { password: 'planted7bodyargument', passphrase: 'planted7repeat' },
  _meta: { 'org.paymentauth/credential': { proof: 'planted7payment' } },
}
const PAYMENT = '_meta["org.paymentauth/credential"]'
/** What a replay asks for, since the recording lacks it. */
const BLANKS = {
  plain: [],
  policy: [PAYMENT],
  redact: [PAYMENT, 'arguments.password', 'arguments.passphrase'],
}
const suppliedUnder = (setting) =>
  TOOLS.flatMap(({ name }) =>
    BLANKS[setting].flatMap((place) => ['--value', `${name}.${place}=planted7repeat`]),
  )
const ENV = { REGION: 'planted7aroundvariable', SHOP_API_KEY: 'planted7echovariable' }
const WORDS = [
  '--api-key',
  'planted7aroundflag',
  'KEY=planted7aroundword',
  'https://me:planted7arounduser@host.test/?q=planted7aroundquery',
]
const CLIENT_HEADERS = { authorization: 'Bearer planted7aroundtoken', cookie: 'id=planted7aroundcookie' }

/** Gives the flags and the program with which a server calls an API and each database that is installed. */
async function services(box) {
  const password = 'planted7aroundlogin'
  const [web, redis, postgres, maria] = await Promise.all([
    mockUpstream(box, ({ send }) =>
      send(200, gzipSync('{"refresh_token":"planted7bodyzipped"}'), {
        'content-type': 'application/json',
        'content-encoding': 'gzip',
        'set-cookie': 'id=planted7aroundsetcookie',
      }),
    ),
    hasRedis && startRedis(box, { password }),
    hasPostgres && startPostgres(box, { password }),
    hasMariadb && startMariadb(box, { password }),
  ])
  const cache = redis && {
    url: (port) => `redis://:${password}@127.0.0.1:${port}`,
    tcp: (port) => `redis:${port}:127.0.0.1:${redis.port}`,
  }
  const [flags, urls] = [[], []]
  for (const database of [cache, postgres, maria].filter(Boolean)) {
    const port = await freePort()
    flags.push('--tcp', database.tcp(port))
    urls.push(database.url(port))
  }
  return { flags, program: soakFixture('secret-calls.js', web.origin, ...urls), calls: 1 + urls.length }
}

/** Each has a config entry or a route, from which a replay takes its secrets. */
async function startModes(box, app, outgoing, redact) {
  const [command, caller] = [undefined, outgoing.program].map((run) => [
    ...scriptedCommand(box, scriptOf(run)),
    ...WORDS,
  ])
  const headers = { 'mcp-session-id': 'planted7aroundsession', 'set-cookie': 'id=planted7aroundsetcookie' }
  const { port } = await scriptedUpstream(box, scriptOf(), headers)
  const url = `http://me:planted7arounduser@127.0.0.1:${port}/mcp?q=planted7aroundquery`
  const remote = { url, headers: { 'X-Team': 'planted7aroundheader', 'X-Other': ENV.REGION } }
  const local = ([file, ...args]) => ({ command: file, args, env: ENV })
  const mcpServers = { wrapper: local(caller), front: local(command), bridge: remote, reverse: remote }
  save(join(box.folder, '.cursor/mcp.json'), JSON.stringify({ mcpServers }))
  const gateway = save(
    join(box.folder, 'gateway.json'),
    JSON.stringify({ mcpServers: { near: local(command), far: remote } }),
  )

  const always = ['--log-level', 'debug', ...(redact ? ['--redact'] : [])]
  const flags = (name) => ['--name', name, '--verbose', '--log-file', join(box.folder, 'tmp/log'), ...always]
  const upstream = [
    '--upstream',
    url,
    '--header',
    'X-Team: planted7aroundheader',
    '--header-env',
    'X-Other=REGION',
  ]
  const token = ['--token', 'planted7aroundtoken']
  const shell = box.env
  box.env = { ...shell, ...ENV }
  const modes = [
    await onStdio(box, [...flags('wrapper'), '--outgoing', ...outgoing.flags, '--', ...caller]),
    await onStdio(box, [...flags('bridge'), ...upstream]),
    await onHttp(box, [...flags('front'), ...token, '--', ...command], CLIENT_HEADERS),
    await onHttp(box, [...flags('reverse'), ...upstream], CLIENT_HEADERS),
    await onRoute(
      app,
      { name: 'local', redact, server: { kind: 'command', command, env: ENV } },
      CLIENT_HEADERS,
    ),
    await onRoute(app, { name: 'remote', redact, server: { kind: 'remote', ...remote } }, CLIENT_HEADERS),
    {
      ...(await onStdio(box, ['gateway', '--config', gateway, '--direct', ...always])),
      prefixes: ['near__', 'far__'],
    },
  ]
  box.env = shell
  return { modes, command, upstream: upstream.slice(0, 4) }
}

async function readRecordings(outputs, app, sessions) {
  const recordings = []
  for (const id of sessions) recordings.push(await outputs.readSession(id))
  await outputs.replayAndDiff(sessions[0])
  await outputs.runBoth('import', recordings[0])
  const ask = await outputs.readAsAgent()
  assert.deepEqual(
    (await ask('search_calls', { filter: 'planted7' })).calls,
    [],
    'An agent can guess at a secret.',
  )
  await outputs.copyCalls(app)
}

/** The commands that start a server or read a config themselves. */
async function readServers(outputs, servers, { flags, program }) {
  for (const server of servers)
    await Promise.all([outputs.run('scan', ...server), outputs.runBoth('doctor', ...server)])
  const webOnly = ['--', ...program.slice(0, 3)]
  const [{ mockFilePath }] = await outputs.runBoth('mock', 'record', ...webOnly)
  await outputs.run('mock', 'record', ...flags, '--', ...program)
  await outputs.run('mock', 'test', mockFilePath, ...webOnly)
  await outputs.runBoth('changes')
  await outputs.runBoth('clients')
  await outputs.runBoth('wrap', '--all', '--dry-run')
  await outputs.run('wrap', '--all', '--yes')
}

async function sweep(box, setting, outgoing) {
  const temporary = join(box.folder, 'tmp')
  mkdirSync(temporary, 0o700)
  box.env.TMPDIR = temporary
  const [outputs, faults, stored] = [new Outputs(box), new Set(), new Set()]
  let files = 0
  const check = (label, found, allowed) => {
    for (const [mark, kind] of marksIn(found))
      if (!allowed.includes(kind)) faults.add(`${setting}: ${mark} is in ${label}`)
  }
  function searchFiles() {
    for (const { path, mode, text: found } of [box.home, temporary].flatMap(filesUnder)) {
      const name = relative(box.home, path)
      files++
      if (mode & 0o077 && process.platform !== 'win32') faults.add(`${setting}: ${name} is open to others`)
      if (CONFIGS.test(name)) continue
      check(name, found, /^mocks|^logs|^events/.test(name) ? [] : STORED[setting])
      for (const [, kind] of marksIn(found)) stored.add(kind)
    }
  }

  const app = await startApp(box)
  const policy = join(box.home, 'policy.yaml')
  if (setting === 'policy') {
    const tools = {
      ask: rules({ action: 'require_approval' }, { idempotent_window: '5m' }),
      login: rules({ idempotent_window: '5m' }),
    }
    writeFileSync(policy, JSON.stringify({ version: '1', tools }), { mode: 0o600 })
    await outputs.run('validate', '-c', policy)
  }
  const { modes, command, upstream } = await startModes(box, app, outgoing, setting === 'redact')
  const asked = []
  for (const { request, prefixes = [''] } of modes)
    for (const prefix of prefixes) {
      await request('tools/list')
      assert.match(await request('tools/call', { name: `${prefix}login`, ...CALL }), /planted7bodyresult/)
      await request('tools/call', { name: `${prefix}refuse`, ...CALL })
      asked.push(request('tools/call', { name: `${prefix}ask`, ...CALL }))
    }
  if (setting === 'policy') {
    await eventually('each mode holds a call', async () => (await app.waiting()).length === asked.length)
    searchFiles()
    await outputs.readHolds(app)
    writeFileSync(policy, '{ version: "1", tools: {} }')
  }
  await Promise.all(asked)
  searchFiles()
  await outputs.runBoth('status')
  await stopModes(modes, outputs)

  const sessions = await outputs.runBoth('sessions')
  const calls = await outputs.runBoth('calls')
  assert.ok(
    calls.filter(({ target }) => target).length >= outgoing.calls,
    'The outgoing calls were not recorded.',
  )
  const idOf = (wanted) => sessions.find(({ name }) => name === wanted).id
  for (const id of ['wrapper', 'remote'].map(idOf)) {
    await app.call('mocks.create', { session: id })
    const flags = ['--yes', ...suppliedUnder(setting)]
    const { stdout } = await outputs.run('replay', id, ...flags)
    assert.match(stdout, /changed/, 'The replay has no change to show.')
  }
  // The text index has only runs of three characters, so it is asked in place of being read.
  assert.deepEqual(await app.calls('planted7around'), [])
  assert.notDeepEqual(await app.calls('planted7echo'), [])
  // Only a plain recording has every kind of secret for a reader to let slip.
  if (setting === 'plain') {
    await readRecordings(outputs, app, ['wrapper', 'reverse', 'far'].map(idOf))
    await readServers(outputs, [['--', ...command], upstream], outgoing)
    searchFiles()
    await outputs.run('unwrap', '--all', '--yes')
    // Holds are read under the policy, and the tests of OAuth search for its tokens.
    await outputs.assertEveryCommand(['ui', 'approvals', 'validate', 'mcp', 'gateway', 'login', 'logout'])
  }
  outputs.add('ui', 'the stderr of sluice ui', ownLines(app.peer.stderr))
  await app.peer.kill('SIGTERM')
  searchFiles()

  for (const { kind, label, text: found } of outputs.all)
    check(
      label,
      unwrapped(Buffer.from(found)),
      VIEWERS.has(kind) ? ['echo', 'repeat', ...(setting === 'plain' ? ['payment'] : [])] : [],
    )
  for (const kind of STORED[setting]) assert.ok(stored.has(kind), `The search misses a stored ${kind}.`)
  return { faults: [...faults], files, outputs: outputs.all.length }
}

export async function run(box) {
  const hidden = Buffer.from(`x${gzipSync(btoa('key: planted7body')).toString('base64')}`)
  assert.ok(
    marksIn(unwrapped(hidden)).has('planted7body'),
    'The search sees through neither gzip nor Base64.',
  )
  const outgoing = await services(box)
  const sweeps = []
  for (const setting of Object.keys(STORED))
    sweeps.push(await inSandbox((own) => sweep(own, setting, outgoing)))
  const faults = sweeps.flatMap((each) => each.faults)
  assert.ok(faults.length === 0, faults.join('\n'))
  const total = (key) => count(sweeps.reduce((sum, each) => sum + each[key], 0))
  return [
    `no secret out of place in ${total('files')} readings of files and ${total('outputs')} outputs`,
    `${outgoing.calls - 1} databases`,
  ]
}
