// What a server says stays text in each command's output, in copied code and in exports.
import assert from 'node:assert/strict'
import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { stripTypeScriptTypes } from 'node:module'
import { join } from 'node:path'
import { parse } from 'yaml'
import { mockUpstream } from '../e2e/support/mock-upstream.ts'
import { EXPORT_FORMATS } from '../src/shared/share.ts'
import { count, startApp } from './support/app.ts'
import { Outputs } from './support/commands.ts'
import { ownLines, scriptedCommand, scriptedUpstream, soakFixture, stopModes } from './support/modes.ts'
import { oddScript, recordOddServer, SIGN } from './support/odd-server.ts'

const RAW = /[^\P{Cc}\n\t]|\p{Bidi_Control}/u

/** Servers that go wrong before there is a session to speak of. */
async function failingServers(box, { trap, odd, header }) {
  const script = oddScript(trap.origin)
  const { result } = script.initialize
  const commands = [script.fail, script.exit, { result: { ...result, protocolVersion: odd } }].map(
    (initialize) => [
      '--',
      ...scriptedCommand(box, { ...script, initialize, 'server/discover': script.fail }),
    ],
  )
  const refusing = await scriptedUpstream(box, { '*': script.refuse })
  const signing = await mockUpstream(box, ({ path, send, json }) => {
    const { origin, url } = signing
    if (path === '/mcp') return send(401, odd, { 'www-authenticate': `Bearer error_description="${header}"` })
    if (path.includes('protected-resource')) return json({ resource: url, authorization_servers: [origin] })
    if (path === '/register') return json({ error: odd, error_description: odd }, 400)
    const endpoints = ['authorization', 'token'].map((name) => [`${name}_endpoint`, `${origin}/${name}`])
    return json({
      ...Object.fromEntries(endpoints),
      issuer: origin,
      registration_endpoint: `${origin}/register`,
      response_types_supported: ['code'],
    })
  })
  return { servers: [...commands, ['--upstream', refusing.url], ['--upstream', signing.url]], signing }
}

/** A text that broke out of its quotes would not parse, or would come back changed. */
function assertFilesParse(outputs, odd) {
  const spelt = JSON.stringify(odd).slice(1, -1)
  const textsOf = (pattern) => outputs.all.filter(({ label }) => pattern.test(label)).map(({ text }) => text)
  for (const format of EXPORT_FORMATS) {
    const [file] = textsOf(new RegExp(`^the file of sluice export .* ${format}$`))
    const values = (format === 'har' ? [file] : file.trim().split('\n')).map((line) => JSON.parse(line))
    const again = JSON.stringify(values)
    assert.ok(
      again.includes(spelt) || again.includes(JSON.stringify(spelt).slice(1, -1)),
      `${format} changes a text.`,
    )
  }
  for (const program of textsOf(/ as typescript$/)) stripTypeScriptTypes(program)
  if (process.platform !== 'win32') execFileSync('sh', ['-n'], { input: textsOf(/ as curl$/).join('\n') })
  const mock = outputs.all.find(({ label }) => label.startsWith('sluice mock create'))
  assert.ok(
    JSON.stringify(parse(mock.text.replaceAll(/^sluice: .*/gm, ''))).includes(spelt),
    'A mock changes a text.',
  )
  const copies = outputs.all
    .filter(({ label }) => label.endsWith('as json'))
    .map(({ text }) => JSON.parse(text))
  assert.ok(JSON.stringify(copies).includes(spelt), 'A copy changes a text.')
}

export async function run(box) {
  box.env.BROWSER = join(box.folder, 'no-browser')
  const [outputs, app] = [new Outputs(box), await startApp(box)]
  const recorded = await recordOddServer(box, app)
  const { trap, odd, header, command, upstream, web, asked, modes } = recorded
  assert.match(modes[0].peer.stderr, RAW, 'The search misses the escapes that pass as traffic.')
  await outputs.runBoth('status')
  await outputs.readHolds(app)
  await Promise.all(asked)
  await stopModes(modes, outputs)

  await outputs.runBoth('calls')
  await outputs.runBoth('changes')
  await outputs.runBoth('doctor')
  const sessions = (await outputs.runBoth('sessions')).toReversed()
  const [first, bridged] = sessions.map(({ id }) => id)
  for (const id of [first, bridged]) await outputs.readSession(id)
  await outputs.runBoth('export', first, '--dry-run')
  for (const id of [first, bridged]) await outputs.replayAndDiff(id, '--filter', '-tool:*ask')
  await outputs.run('diff', first, sessions.findLast(({ name }) => name === 'odd').id, '--catalogue')
  await outputs.runBoth(
    'import',
    await outputs.runInto('filtered', '-o', 'export', first, '--filter', 'tool:fail'),
  )
  await outputs.copyCalls(app)

  const { servers, signing } = await failingServers(box, recorded)
  await outputs.run('scan', '--format', 'json', '--', ...command)
  for (const server of [['--', ...command], ['--upstream', upstream.url], ...servers]) {
    await Promise.all([
      outputs.run('scan', ...server),
      outputs.run('doctor', ...server),
      outputs.run('replay', first, '--yes', '--filter', 'tool:fail', ...server),
    ])
    if (server[0] !== '--upstream') continue
    const bridge = box.start(['--log-level', 'debug', ...server])
    await bridge.initialize()
    await bridge.end()
    outputs.add('proxy', 'the stderr of a bridge', bridge.stderr)
  }
  await outputs.run('login', signing.url)
  await outputs.run('logout', signing.url)

  const mockFile = await outputs.runInto('mock.yaml', '-o', 'mock', 'create', first)
  const mock = box.start(['mock', 'serve', mockFile])
  await mock.initialize()
  await mock.call(odd, { other: odd })
  await mock.end()
  outputs.add('mock', 'the stderr of sluice mock serve', mock.stderr)
  const caller = (text) => ['--', ...soakFixture('odd-calls.js', web.origin, text, header)]
  const [{ mockFilePath }] = await outputs.runBoth('mock', 'record', ...caller(odd))
  outputs.add('file', 'a mock of outgoing calls', readFileSync(mockFilePath, 'utf8'))
  await outputs.runBoth('mock', 'test', mockFilePath, ...caller(`${odd}2`))
  outputs.add('ui', 'the stderr of sluice ui', ownLines(app.peer.stderr))
  await outputs.runBoth('status')

  // These read only the user's own files, or speak to a program.
  await outputs.assertEveryCommand(['clients', 'wrap', 'unwrap', 'validate', 'mcp', 'gateway'])
  const shown = outputs.all.filter(({ kind }) => kind !== 'file')
  const faults = shown.flatMap(({ label, text }) => {
    const at = text.search(RAW)
    return at < 0 ? [] : `${String(label)}: ${JSON.stringify(text.slice(Math.max(0, at - 60), at + 10))}`
  })
  assert.ok(faults.length === 0, faults.join('\n'))
  assertFilesParse(outputs, odd)
  for (const { text } of outputs.all.filter(({ label }) => label.startsWith('the file of sluice replay')))
    assert.doesNotMatch(text, /<(?!\/?(?:testsuites?|testcase|failure|error|skipped)\b|\?xml)/)
  assert.deepEqual(
    trap.seen.map(({ path }) => path),
    [],
  )
  const signed = shown.filter(({ text }) => text.includes(SIGN))
  for (const kind of [
    'calls',
    'frames',
    'doctor',
    'approvals',
    'changes',
    'replay',
    'diff',
    'scan',
    'login',
    'proxy',
    'snippet',
  ])
    assert.ok(
      signed.some((each) => each.kind === kind),
      `The odd text never reached ${kind}.`,
    )
  return [`no escape in ${count(shown.length)} outputs, of which ${count(signed.length)} show the odd text`]
}
