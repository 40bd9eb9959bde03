import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CreateMessageRequestSchema } from '@modelcontextprotocol/sdk/types.js'
import { expect } from 'vitest'
import { freePort } from '../support/ports.ts'
import { hasRedis, startRedis } from '../support/redis.ts'
import { SLUICE } from '../support/sandbox.ts'
import { direct, legacyClient, modernClient } from '../support/sdk.ts'
import { eventually, isRunning, isWindows, test } from '../support/test.ts'

const MCP = [process.execPath, SLUICE, 'mcp', '--allow-run']

/** Sends its arguments to Redis, prints the reply and a secret, and ends unless `STAY` names a file for its id. */
const APP = `
const { PORT, STAY } = process.env
const fs = require('fs')
fs.appendFileSync('runs', 'x')
const socket = require('net').connect(PORT, '127.0.0.1')
socket.write(process.argv.slice(2).join(' ') + '\\r\\n')
socket.on('data', (reply) => {
  console.log('\\x1b[1m' + reply.toString().trim(), 'stdin:' + fs.readFileSync(0), 'password=planted-1')
  if (STAY) fs.writeFileSync(STAY, String(process.pid))
  else socket.end()
})`

async function setUp(box) {
  const redis = await startRedis(box)
  const port = await freePort()
  writeFileSync(join(box.folder, 'app.cjs'), APP)
  const app = (...words) => [`PORT=${port}`, process.execPath, 'app.cjs', ...words]
  return { redis, port, app, tcp: `redis:${port}:127.0.0.1:${redis.port}` }
}

const said = (text) => ({ role: 'assistant', model: 'canned', content: { type: 'text', text } })

for (const { era, connect, method } of [
  { era: 'before 2026-07-28', connect: legacyClient, method: CreateMessageRequestSchema },
  { era: 'of 2026-07-28', connect: modernClient, method: 'sampling/createMessage' },
])
  test.skipIf(!hasRedis)(`a client ${era} records, names, lists and replays`, async ({ box }) => {
    const { redis, port, app, tcp } = await setUp(box)
    const start = (...flags) => connect(box, { ...direct(box, [...MCP, ...flags]), cwd: box.folder })
    const [client, hasty] = await Promise.all([start(), start('--naming-timeout', '1ms')])
    const call = async (name, input, by = client) => {
      const result = await by.callTool({ name, arguments: input })
      expect(JSON.stringify(result)).not.toContain('planted')
      return result.structuredContent ?? result.content[0].text
    }
    const folder = join(box.folder, 'mocks')
    const input = { command: app('SET', 'cart:7', 'private-body'), path: 'mocks', tcp }
    const nameBy = async (model, by = client) => {
      by.setRequestHandler(method, model)
      return basename((await call('mock_record', input, by)).mockFilePath)
    }
    mkdirSync(folder)
    writeFileSync(join(folder, 'shopping-cart.yaml'), 'mine')

    let question
    client.setRequestHandler(method, ({ params }) => {
      question = { text: JSON.stringify(params), files: readdirSync(folder) }
      return said('`../../Shopping Cart.yaml`\n')
    })
    const mockFilePath = join(folder, 'shopping-cart-2.yaml')
    expect(await call('mock_record', { ...input, duration: '1m' })).toEqual({
      success: true,
      mockFilePath,
      mockCount: 1,
      protocols: ['redis'],
      appExitCode: 0,
      message: `Saved 1 call (redis) to ${mockFilePath}.`,
      warnings: [],
      untrustedOutput: '+OK stdin: password=[REDACTED]\n',
    })
    expect(question.files).toContain('redis-cart.yaml')
    expect(question.text).toContain('SET redis cart')
    expect(question.text).not.toContain('private')
    expect(readFileSync(join(box.folder, 'runs'), 'utf8')).toBe('x')
    expect(readFileSync(join(folder, 'shopping-cart.yaml'), 'utf8')).toBe('mine')

    // In the earlier era a timer would race any answer. In the later one the call goes on only with an answer.
    const late = () => (connect === legacyClient ? new Promise(() => {}) : sleep(30, said('too-late')))
    expect(await nameBy(late, hasty)).toBe('redis-cart.yaml')
    const refuse = () => Promise.reject(new Error('refused'))
    // In the later era the failure stays with the client, so the server hears only that it calls anew.
    if (connect === modernClient) await expect(nameBy(refuse)).rejects.toThrow('refused')
    expect(await nameBy(refuse)).toMatch(/^redis-cart-\d\.yaml$/)

    const { mocks } = await call('list_mocks', {})
    expect(mocks.at(-1)).toMatchObject({ mockFilePath, mockCount: 1, tcp: [tcp], problem: null })
    expect((await call('list_mocks', { path: 'mocks' })).mocks.at(-1).problem).toContain('not a mock')

    const command = `PORT=${port} "${process.execPath}" app.cjs GET 'cart:7'`
    expect(
      await call('mock_test', { command, mockFilePath, fallBackOnMiss: true, tcp: [tcp] }),
    ).toMatchObject({
      success: true,
      mocksMissed: 1,
      misses: [{ call: 'GET cart:7', nearest: { call: 'SET cart:7 private-body' } }],
      untrustedOutput: expect.stringContaining('private-body'),
    })
    await redis.stop()
    expect(await call('mock_test', { command: input.command, mockFilePath })).toMatchObject({
      success: true,
      mocksReplayed: 1,
      mocksMissed: 0,
      appExitCode: 0,
    })

    for (const [name, bad, words] of [
      ['mock_record', { command: 'A=1' }, 'names no program'],
      ['mock_record', { command: 'a && b' }, 'No shell'],
      ['mock_record', { command, duration: -1 }, 'such as 30s'],
      ['mock_record', { command, tcp: 'redis' }, 'PROTOCOL:LISTEN_PORT'],
      ['mock_test', { command, mockFilePath: 'absent.yaml' }, 'absent.yaml'],
      ['list_mocks', { path: 'absent' }, 'no folder'],
    ])
      expect(await call(name, bad)).toContain(words)
  })

test.skipIf(!hasRedis || isWindows)('however a recording is ended, it is saved', async ({ box }) => {
  const { redis } = await setUp(box)
  const endings = {
    cancelled: (peer) => peer.send({ method: 'notifications/cancelled', params: { requestId: 'r' } }),
    left: (peer) => peer.end(),
    signalled: (peer) => peer.kill('SIGTERM'),
  }
  const check = async ([name, end]) => {
    const port = await freePort()
    const peer = box.start(['mcp', '--allow-run'])
    await peer.initialize()
    const command = [`PORT=${port}`, `STAY=${name}`, process.execPath, 'app.cjs', 'GET', name]
    const input = { command, tcp: `redis:${port}:127.0.0.1:${redis.port}` }
    peer.send({ id: 'r', method: 'tools/call', params: { name: 'mock_record', arguments: input } })
    const pid = await eventually(() => {
      const file = join(box.folder, name)
      return existsSync(file) && Number(readFileSync(file, 'utf8'))
    })
    await end(peer)
    await eventually(() => existsSync(join(box.home, 'mocks/outgoing', `redis-${name}.yaml`)))
    expect(isRunning(pid)).toBe(false)
    return { peer, input }
  }
  const [{ peer, input }] = await Promise.all(Object.entries(endings).map(check))

  // This client offers no sampling.
  const ended = { ...input, command: input.command.filter((word) => !word.startsWith('STAY')) }
  expect((await peer.call('mock_record', ended)).result.structuredContent.mockFilePath).toMatch(/cancelled-2/)
  const timed = await peer.call('mock_record', { ...input, duration: 0.05 })
  expect(timed.result.structuredContent.message).toContain('its time was up')
  const params = { name: 'mock_record', arguments: input, requestState: 'forged' }
  expect((await peer.request('tools/call', params)).result.content[0].text).toContain('does not know')
  expect(peer.lines.filter((line) => line.includes('sampling/') || !line.startsWith('{'))).toEqual([])
})
