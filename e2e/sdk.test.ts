// Real clients and servers give the same results through the wrapper as directly, and the calls are stored.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { violationsIn } from './support/findings.ts'
import { fixture, official } from './support/sandbox.ts'
import { direct, legacyClient, modernClient } from './support/sdk.ts'
import { test } from './support/test.ts'

/** Runs a scenario directly and wrapped, expects the same, and gives the stored calls. */
async function bothWays(box, connect, command, scenario) {
  const [expected, actual] = await Promise.all(
    [direct(box, command), box.wrapped(command)].map(async (to) => {
      const client = await connect(box, to)
      const results = await scenario(client)
      await client.close()
      return results
    }),
  )
  expect(actual).toEqual(expected)
  expect(violationsIn(box)).toEqual([])
  return { results: actual, calls: await box.json('calls') }
}

const call = (client, name, input = {}, ...rest) => client.callTool({ name, arguments: input }, ...rest)

test('SDK 1.x with server-everything', async ({ box }) => {
  const { results, calls } = await bothWays(box, legacyClient, official('everything'), async (client) => ({
    echo: await call(client, 'echo', { message: 'ż€𝄞' }),
    image: await call(client, 'get-tiny-image'),
    structured: await call(client, 'get-structured-content', { location: 'Chicago' }),
    slow: await call(client, 'trigger-long-running-operation', { duration: 0.2, steps: 2 }, undefined, {
      onprogress() {},
    }),
    sampled: await call(client, 'trigger-sampling-request', { prompt: 'hi' }),
    missing: await call(client, 'no-such-tool'),
    tools: await client.listTools(),
    prompts: await client.listPrompts(),
    resources: await client.listResources(),
  }))
  expect(results.sampled.content[0].text).toContain('a sampled answer')
  expect(calls).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ method: 'initialize', status: 'ok' }),
      expect.objectContaining({ name: 'echo', summary: '{"message":"ż€𝄞"}', status: 'ok' }),
      expect.objectContaining({ name: 'trigger-long-running-operation', progress: { value: 2, total: 2 } }),
      expect.objectContaining({ method: 'sampling/createMessage', requester: 'server', status: 'ok' }),
      expect.objectContaining({ name: 'no-such-tool', status: 'error' }),
    ]),
  )
  expect(calls.flatMap(({ flags }) => flags)).toEqual([])
  expect(await box.json('sessions')).toMatchObject([
    {
      name: 'server-everything',
      client: 'legacy-client',
      protocolVersion: '2025-11-25',
      transport: 'stdio',
      noise: 0,
    },
  ])
})

test('SDK 1.x with server-filesystem', async ({ box }) => {
  const path = join(box.folder, 'note.txt')
  writeFileSync(path, 'zażółć\r\n'.repeat(50_000))
  const { results, calls } = await bothWays(
    box,
    legacyClient,
    official('filesystem', box.folder),
    async (client) => [
      await call(client, 'read_text_file', { path }),
      await call(client, 'read_text_file', { path: join(box.folder, '../outside') }),
      await client.listTools(),
    ],
  )
  expect(results[0].content[0].text).toHaveLength(400_000)
  expect(calls.map(({ status }) => status)).toEqual(['ok', 'ok', 'error', 'ok'])
})

test('SDK 2.x on 2026-07-28', async ({ box }) => {
  const { results, calls } = await bothWays(
    box,
    modernClient,
    fixture('modern-server.js'),
    async (client) => {
      const changed = new Promise((resolve) =>
        client.setNotificationHandler('notifications/tools/list_changed', resolve),
      )
      await client.listen({ toolsListChanged: true })
      const stop = new AbortController()
      const cancelling = { signal: stop.signal, onprogress: () => stop.abort() }
      return {
        sum: await call(client, 'add', { a: 1, b: 2 }),
        deployed: await call(client, 'deploy', { to: 'prod' }),
        cancelled: await call(client, 'count', { to: 1000 }, cancelling).catch(() => 'rejected'),
        grown: await call(client, 'grow'),
        changed: (await changed).method,
      }
    },
  )
  expect(results.deployed.content[0].text).toBe('deployed to prod')
  expect(calls.filter(({ method }) => method === 'tools/call')).toMatchObject([
    { name: 'add', status: 'ok', rounds: 1 },
    { name: 'deploy', status: 'ok', rounds: 2 },
    { name: 'count', status: 'cancelled' },
    { name: 'grow', status: 'ok' },
  ])
  const subscription = calls.find(({ method }) => method === 'subscriptions/listen')
  const frames = await box.json('frames', '--session', subscription.session)
  expect(frames.find(({ text }) => text.includes('tools/list_changed')).call).toBe(subscription.id)
  expect((await box.json('sessions'))[0]).toMatchObject({
    client: 'modern-client',
    protocolVersion: '2026-07-28',
    serverInfo: { name: 'modern' },
  })
})

test.for(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
  'a session on %s',
  async (revision, { box }) => {
    const peer = box.start(['--', ...fixture('modern-server.js')])
    expect((await peer.initialize('claude-ai', revision)).result.protocolVersion).toBe(revision)
    expect((await peer.call('echo', { text: 'hi' })).result.content[0].text).toBe('hi')
    await peer.end()
    expect(await box.json('sessions')).toMatchObject([
      { protocolVersion: revision, client: 'Claude Desktop', calls: 2 },
    ])
  },
)
