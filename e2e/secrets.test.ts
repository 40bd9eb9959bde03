import { statSync } from 'node:fs'
import { expect } from 'vitest'
import { filesHolding, pathsUnder } from './support/files.ts'
import { fixture } from './support/sandbox.ts'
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

test.skipIf(isWindows)('everything in the data folder is for its owner only', async ({ box }) => {
  await box.ui()
  await box.start(['--', ...fixture('raw-server.js')]).initialize()
  await box.run('sessions')
  const paths = [box.home, ...pathsUnder(box.home)]
  expect(paths.length).toBeGreaterThanOrEqual(5)
  expect(paths.filter((path) => statSync(path).mode & 0o077)).toEqual([])
})
