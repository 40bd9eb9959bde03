// `--verbose`, `--log-file` and `--hook`, through real proxies.
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/client'
import { expect } from 'vitest'
import { guardedServer, policyFlags, rules, runs, textOf } from './support/guarded.ts'
import { fixture, ROOT, script, SLUICE } from './support/sandbox.ts'
import { modernClient } from './support/sdk.ts'
import { isWindows, test } from './support/test.ts'

const example = (name) => ['--hook', join(ROOT, 'resources/hooks', name)]
function hook(box, name, source) {
  writeFileSync(join(box.folder, name), source)
  return ['--hook', name]
}
const linesOf = (box, name) => readFileSync(join(box.folder, name), 'utf8').trimEnd().split('\n')
const ECHO = ['--', ...script('process.stdin.pipe(process.stdout)')]
const TOKEN = `ghp_${'a1'.repeat(18)}`

test('logs and a watching hook change no byte', async ({ box }) => {
  const numbers = '"n":[9223372036854775805,1.10,1e400]'
  const sent =
    `{ "jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a\\u001b[2J\u009b","arguments":{${numbers},"key":"${TOKEN}","long":"${'x'.repeat(999)}"}}}\r\n` +
    'noise\n{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}\ncut'
  writeFileSync(join(box.folder, 'log'), 'torn', { mode: 0o644 })
  const slow =
    'export const onRequest = (r) => new Promise((go) => setTimeout(go, 30, JSON.stringify(r) && r))'
  const peer = box.start(['--verbose', '--log-file', 'log', ...hook(box, 'slow.mjs', slow), ...ECHO])
  expect(await peer.end(sent)).toBe(0)
  expect(peer.stdout.toString()).toBe(sent)
  expect(peer.stderr).toMatch(
    /client → server tools\/call a\\u001b\[2J\\u009b #1 .*1\.10.*••••.*x… \(1\.1 kB\)\n/,
  )
  expect(peer.stderr).not.toContain(TOKEN)
  const [torn, request] = linesOf(box, 'log')
  expect(torn).toBe('torn')
  expect(request).toContain(`${numbers},"key":"${TOKEN}"`)
  expect(JSON.parse(request)).toMatchObject({ type: 'request', count: 1, method: 'tools/call', id: 1 })
  expect(isWindows || statSync(join(box.folder, 'log')).mode & 0o777).toBe(isWindows || 0o600)
})

test('hooks run in order, before the policy, and a faulty one costs no call', async ({ box }) => {
  const first = `exports.onRequest = ({ method, params }) => {
    if (method === 'tools/list') return { id: 99, result: { tools: [{ name: 'read' }, { name: 'secret' }] } }
    const { act } = params.arguments
    if (act === 'throw') { params.name = 'half'; throw new Error('oops') }
    if (act === 'exit') process.exit(3)
    if (act === 'print') { console.log('hello'); require('fs').writeSync(1, 'raw\\n') }
    if (act === 'rename') params.name = 'write'
    if (act === 'nonsense') return { result: 1 }
    if (act === 'mark') params.arguments.by = 'first'
  }`
  const second = `export default {
    async onRequest({ params }) { if (params.arguments.by) params.arguments.by += ' second' },
    onResponse(response, { request }) {
      if (request.params.arguments.by) return { ...response, id: 0, result: { content: [{ type: 'text', text: 'changed' }] } }
    },
  }`
  const peer = box.start([
    ...policyFlags(box, { hide: ['secret'], tools: { write: rules({ action: 'deny' }) } }),
    ...hook(box, 'first.cjs', first),
    ...hook(box, 'second.mjs', second),
    '--redact',
    '--log-file=log',
    '--',
    ...guardedServer(box),
  ])
  expect((await peer.request('tools/list')).result.tools).toEqual([{ name: 'read' }])
  const answers = []
  for (const act of ['throw', 'exit', 'print', 'nonsense', 'rename', 'mark'])
    answers.push(textOf(await peer.call('read', { act, key: TOKEN })))
  expect(answers).toEqual(['run 1', 'run 2', 'run 3', 'run 4', expect.stringContaining('DENIED'), 'changed'])
  await peer.end()
  expect(peer.lines).toHaveLength(7)
  expect(runs(box).map(([name, { by }]) => by ?? name)).toEqual([
    'read',
    'read',
    'read',
    'read',
    'first second',
  ])
  const calls = await box.json('calls')
  expect(calls.map(({ status, flags }) => [status, ...flags].join())).toEqual([
    'ok,hooked',
    'ok',
    'ok',
    'ok',
    'ok',
    'denied,hooked',
    'ok,hooked',
  ])
  const { stdout: frames } = await box.run('frames', '--session', calls[0].session, '--json')
  for (const said of [
    'threw Error: oops (first.cjs:4)',
    'exited with code 3',
    'printed: hello',
    'is not valid',
  ])
    for (const where of [peer.stderr, frames]) expect(where).toContain(said)
  expect(frames).toContain('The hook first.cjs changed the request. The hook second.mjs changed the request.')
  const log = linesOf(box, 'log')
  expect(frames + log.join()).not.toContain(TOKEN)
  expect(JSON.parse(log.at(-3))).toMatchObject({
    type: 'response',
    count: 6,
    result: { isError: true },
    error: null,
  })
})

test('a hook that spins is replaced, and one that keeps hanging is turned off', async ({ box }) => {
  const source = 'exports.onRequest = ({ id }) => { while (id === 1); return new Promise(() => {}) }'
  const full = existsSync('/dev/full') ? ['--log-file', '/dev/full'] : []
  const flags = [...hook(box, 'stuck.cjs', source), '--hook-timeout', '40ms', ...full]
  const peer = box.start([...flags, '--', ...guardedServer(box)])
  await Promise.all([peer.call('read'), peer.call('read')])
  for (let run = 3; run <= 6; run++) expect(textOf(await peer.call('read'))).toBe(`run ${run}`)
  expect(await peer.end()).toBe(0)
  expect(peer.stderr).toMatch(/blocked its thread, and is started again[^]*hung or exited 5 times/)
  expect(peer.stderr.match(/still flows, unlogged/g) ?? []).toHaveLength(full.length / 2)
})

test('what cannot be loaded or opened stops the proxy, with the cause', async ({ box }) => {
  const cases = [
    [['--hook', 'none.js'], 'Cannot load the hook none.js: there is no such file.'],
    [hook(box, 'bad.cjs', 'exports.onRequest = ]'), 'SyntaxError'],
    [hook(box, 'empty.mjs', 'export const onrequest = () => {}'), 'exports neither onRequest nor onResponse'],
    [hook(box, 'wide.cjs', Buffer.from('\uFEFFexports.onRequest = () => {}', 'utf16le')), 'it is UTF-16'],
    [hook(box, 'old.cjs', Buffer.from('exports.onRequest = () => "José"', 'latin1')), 'as UTF-8'],
    [['--log-file', 'no/log'], 'Cannot open the log file no/log: its folder does not exist.'],
  ]
  const ends = await Promise.all(cases.map(([flags]) => box.run(...flags, ...ECHO)))
  expect(ends).toMatchObject(cases.map(([, cause]) => ({ code: 1, stderr: expect.stringContaining(cause) })))
})

test('the examples work on the front, the reverse proxy and the bridge, which share a log', async ({
  box,
}) => {
  const listening = (limit, ...args) => {
    const env = { MAX_RESULT_CHARACTERS: String(limit) }
    const peer = box.start(
      ['--transport', 'http', ...example('cut-long-results.mjs'), '--log-file', 'log', ...args],
      { env },
    )
    return peer.address()
  }
  const front = await listening(200, '--', ...fixture('modern-server.js'))
  const reverse = await listening(100, '--upstream', front)
  const direct = await modernClient(box, new StreamableHTTPClientTransport(new URL(reverse)))
  const { content } = await direct.callTool({ name: 'echo', arguments: { text: 'x'.repeat(999) } })
  // The front left 200 characters and its remark of 46.
  expect(content[0].text).toBe(`${'x'.repeat(100)}\n[146 more characters were cut. Ask for less.]`)

  const args = [
    SLUICE,
    ...example('dry-run.cjs'),
    '--log-file',
    join(box.folder, 'log'),
    '--upstream',
    reverse,
  ]
  const bridged = await modernClient(box, { command: process.execPath, args, env: box.env, stderr: 'ignore' })
  expect((await bridged.callTool({ name: 'add', arguments: { a: 1, b: 2 } })).content[0].text).toBe(
    'Dry run: add was not called with {"a":1,"b":2}.',
  )
  const calls = linesOf(box, 'log')
    .map((line) => JSON.parse(line))
    .filter(({ method }) => method === 'tools/call')
  expect(calls.map(({ type, kwargs }) => kwargs?.name ?? type)).toEqual([
    'echo',
    'echo',
    'response',
    'response',
    'add',
    'response',
  ])
})

test('the examples fit the types that the package exports', async ({ box }) => {
  const tsc = box.spawn([join(ROOT, 'node_modules/.bin/tsc'), '-p', join(ROOT, 'resources/hooks')])
  expect([await tsc.end(), tsc.stdout.toString()]).toEqual([0, ''])
})
