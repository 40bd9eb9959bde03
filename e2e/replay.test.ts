import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { record } from './support/recording.ts'
import { legacyClient } from './support/sdk.ts'
import { fixture, official } from './support/sandbox.ts'
import { eventually, isRunning, isWindows, test } from './support/test.ts'

const ALTER_ECHO = `data:text/javascript,const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => write(text.replace('Echo: ', 'Echoed: '))`

const rowsIn = ({ stdout }) =>
  stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

test('a session with server-everything replays as the same, and as one change once an answer is altered', async ({
  box,
}) => {
  const [node, server] = official('everything')
  const client = await legacyClient(box, box.wrapped([node, server], '--name', 'everything'))
  await client.listTools()
  for (const [name, input] of [
    ['echo', { message: 'hi <&>' }],
    ['get-sum', { a: 1, b: 2 }],
    ['trigger-sampling-request', { prompt: 'hi' }],
    ['trigger-elicitation-request', {}],
  ])
    expect((await client.callTool({ name, arguments: input })).isError).toBeFalsy()
  await client.close()

  const report = join(box.folder, 'reports/replay.xml')
  const [refused, same, altered] = await Promise.all([
    box.run('replay', 'last'),
    box.run('replay', 'last', '--yes'),
    box.run(
      'replay',
      'last',
      '--yes',
      '--json',
      '--junit',
      report,
      '--',
      node,
      '--import',
      ALTER_ECHO,
      server,
    ),
  ])
  expect(refused).toMatchObject({
    code: 2,
    stdout: '',
    stderr: expect.stringMatching(/trigger-sampling-request.*--yes/),
  })
  expect(same).toMatchObject({ code: 0, stdout: expect.stringContaining('6 calls: 6 same.') })
  expect(altered.code).toBe(1)
  expect(rowsIn(altered)).toHaveLength(6)
  expect(rowsIn(altered).filter(({ verdict }) => verdict !== 'same')).toMatchObject([
    { name: 'echo', verdict: 'changed', paths: ['result.content[0].text'] },
  ])
  expect(readFileSync(report, 'utf8')).toMatch(
    /tests="6" failures="1" errors="0"[^]*Echoed: hi &lt;&amp;&gt;/,
  )
})

test('a file that is cut does not pass, though what is left of it is the same', async ({ box }) => {
  record(box).call('wipe', {}, { content: [{ type: 'text', text: 'wiped' }] })
  const file = join(box.folder, 'cut.sluice')
  await box.run('export', 'last', '-o', file)
  writeFileSync(file, readFileSync(file).subarray(0, -5))
  expect(await box.run('replay', file, '--yes', '--', ...fixture('replayed-server.js'))).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('1 call: 1 same.'),
    stderr: expect.stringContaining('is cut short'),
  })
})

test.skipIf(isWindows)('Ctrl+C stops a server that ignores the end of its input', async ({ box }) => {
  const peer = box.start(['--', ...fixture('replayed-server.js')])
  await peer.initialize()
  await peer.call('mood')
  await peer.end()
  const seen = join(box.folder, 'seen')
  const replay = box.start(['replay', 'last', '--yes'], {
    env: { SEEN: seen, MOOD: 'silent', STUBBORN: '1' },
  })
  await eventually(() => existsSync(seen) && readFileSync(seen, 'utf8').includes('mood'))
  replay.child.kill('SIGINT')
  expect(await replay.exited).toBe(1)
  expect(readFileSync(seen, 'utf8')).toContain('notifications/cancelled')
  expect(isRunning(Number(/pid (\d+)/.exec(readFileSync(seen, 'utf8'))[1]))).toBe(false)
})
