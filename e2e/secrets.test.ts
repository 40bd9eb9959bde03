import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { snippetOf } from '../src/main/share/snippet.ts'
import { filesHolding, pathsUnder } from './support/files.ts'
import { save } from './support/guarded.ts'
import { mockUpstream } from './support/mock-upstream.ts'
import { openStore, record } from './support/recording.ts'
import { fixture, script } from './support/sandbox.ts'
import { isWindows, test } from './support/test.ts'

const MARK = 'planted7secret'

test('secrets around the bodies are never stored or logged', async ({ box }) => {
  const server = fixture(
    'raw-server.js',
    '--api-key',
    MARK,
    `https://me:${MARK}@host/?q=${MARK}`,
    `--token=${MARK}`,
  )
  const peer = box.start(['--log-level', 'debug', '--', ...server], { env: { SOME_VARIABLE: MARK } })
  await peer.initialize()
  await peer.end()
  expect(peer.stderr).toContain('sluice: session')
  expect(peer.stderr).not.toContain(MARK)
  expect(filesHolding(box.home, 'initialize')).toHaveLength(1)
  expect(filesHolding(box.home, MARK)).toEqual([])
})

test('secrets in bodies are stored exactly, and masked until revealed', async ({ box }) => {
  const peer = box.start(['--', ...fixture('raw-server.js')])
  await peer.call('fail', { password: MARK, message: `bad token=${MARK}` })
  await peer.call('print', { stderr: `API_KEY=${MARK}\n` })
  await peer.end()
  for (const command of [['calls'], ['calls', '--json'], ['frames', '--session', 'last']]) {
    const { stdout } = await box.run(...command)
    expect(stdout).toContain('••••••••')
    expect(stdout).not.toContain(MARK)
  }
  expect((await box.run('frames', '--session', 'last', '--reveal')).stdout.split(MARK)).toHaveLength(6)
})

test('--redact removes them before the journal, also across chunks, and leaves the traffic alone', async ({
  box,
}) => {
  const peer = box.start(['--redact', '--', ...fixture('raw-server.js')])
  const request = `{"jsonrpc":"2.0","id":"x","method":"tools/call","params":{"name":"mirror","arguments":{"password":"${MARK}"}}}`
  const cut = request.indexOf(MARK) - 6
  // The answer to the ping shows that the first chunk has passed.
  peer.write(`{"jsonrpc":"2.0","id":1,"method":"ping"}\n${request.slice(0, cut)}`)
  await peer.nextLine()
  await peer.end(request.slice(cut) + '\n')
  expect(JSON.parse(peer.lines[1]).result.content[0].text).toBe(request)
  expect(filesHolding(box.home, MARK)).toEqual([])
  expect((await box.json('calls'))[1]).toMatchObject({ status: 'ok', summary: '{"password":"[REDACTED]"}' })
})

test('a secret that a server repeats without its name is in no replay, diff, export or mock', async ({
  box,
}) => {
  const [command, ...args] = script(`require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, params } = JSON.parse(line)
    const text = [process.pid, process.env.SHOP_KEY, params?.arguments?.password, '/f?sig=' + process.env.SHOP_KEY.toUpperCase()].join(' ')
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: { text } }))
  })`)
  const env = { SHOP_KEY: `${MARK}1` }
  save(join(box.folder, '.cursor/mcp.json'), JSON.stringify({ mcpServers: { shop: { command, args, env } } }))
  const peer = box.start(['--name', 'shop', '--', command, ...args], { env })
  await peer.initialize()
  expect((await peer.call('login', { password: `${MARK}2` })).result.text.match(/planted/gi)).toHaveLength(3)
  await peer.end()
  const file = join(box.folder, 'shop.sluice')
  const [{ session }] = await box.json('export', 'last', '-o', file)
  const replayed = await box.run('replay', session, '--yes')
  const [compared, mocked] = await Promise.all([
    box.run('diff', session, 'last'),
    box.run('mock', 'create', session),
  ])
  for (const { stdout } of [replayed, compared])
    expect(stdout).toContain(' •••••••• •••••••• /f?sig=••••••••"')
  for (const text of [mocked.stdout, readFileSync(file, 'utf8')])
    expect(text).toContain(' [REDACTED] [REDACTED] /f?sig=[REDACTED]')
})

test("a server's control characters are escaped in logs, errors, mocks and copies", async ({ box }) => {
  const odd = 'odd\u009b\u202e\u001b'
  const { url } = await mockUpstream(box, ({ send }) => send(403, odd))
  const session = record(box)
  session.call('say', { password: MARK }, { text: `${odd} ${MARK}` })
  session.end()
  const copy = openStore(box).read((db) => snippetOf(db, db.get('SELECT id FROM calls').id, 'json', false))
  expect(JSON.parse(copy).response.result.text).toBe(`${odd} [REDACTED]`)
  const bridge = box.start(['--upstream', url])
  const [scanned, mocked] = await Promise.all([
    box.run('scan', '--upstream', url),
    box.run('mock', 'create', session.id),
    bridge.initialize(),
  ])
  await bridge.end()
  for (const text of [copy, bridge.stderr, scanned.stderr, mocked.stdout]) {
    expect(text).toContain('\\u202e')
    expect(text).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
  }
})

test.skipIf(isWindows)('everything in the data folder is for its owner only', async ({ box }) => {
  await box.ui()
  await box.start(['--', ...fixture('raw-server.js')]).initialize()
  await box.run('sessions')
  const paths = [box.home, ...pathsUnder(box.home)]
  expect(paths.length).toBeGreaterThanOrEqual(5)
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([])
})
