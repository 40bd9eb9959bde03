// A real SDK client's calls are denied, held, edited and withdrawn in each mode that involves HTTP.
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client'
import { expect } from 'vitest'
import { approver, policyFlags, rules } from '../support/guarded.ts'
import { fixture, SLUICE } from '../support/sandbox.ts'
import { legacyClient, modernClient } from '../support/sdk.ts'
import { test } from '../support/test.ts'

const POLICY = {
  hide: ['grow'],
  tools: { add: rules({ action: 'deny' }), echo: rules({ action: 'require_approval' }) },
}
const SERVER = ['--', ...fixture('modern-server.js')]

async function listening(box, ...args) {
  const peer = box.start(args)
  return peer.address()
}

const ERAS = {
  http: (box, url) => legacyClient(box, url.command ? url : new StreamableHTTPClientTransport(new URL(url))),
  sse: (box, url) => legacyClient(box, url.command ? url : new SSEClientTransport(new URL(url))),
  modern: (box, url) => modernClient(box, url.command ? url : new ModernTransport(new URL(url))),
}

async function exercise(box, client, isModern) {
  const { holds, next, allow, decide } = approver(box)
  const call = (name, input, options) =>
    isModern
      ? client.callTool({ name, arguments: input }, options)
      : client.callTool({ name, arguments: input }, undefined, options)
  const listed = (await client.listTools()).tools.map(({ name }) => name)
  expect(['echo', 'grow'].map((name) => listed.includes(name))).toEqual([true, false])
  expect(await call('add', { a: 1, b: 2 })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/^\[POLICY DENIED\]/) }],
  })
  const [edited] = await Promise.all([
    call('echo', { text: 'asked' }),
    allow({ edited: '{"text":"edited"}' }),
  ])
  expect(edited.content[0].text).toBe('edited')
  const [denied] = await Promise.all([
    call('echo', { text: 'again' }),
    decide({ verdict: 'deny', reason: 'No.' }),
  ])
  expect(denied.content[0].text).toContain('No.')
  const stop = new AbortController()
  const withdrawn = call('echo', { text: 'never' }, { signal: stop.signal }).catch(() => 'rejected')
  const { id } = await next()
  stop.abort()
  expect(await withdrawn).toBe('rejected')
  await expect.poll(() => holds.get(id)).toMatchObject({ status: 'cancelled' })
  await client.close()
}

test.for(Object.keys(ERAS))(
  'policy and approvals on the front, the reverse proxy and the bridge: %s',
  async (era, { box }) => {
    const transport = ['--transport', era === 'sse' ? 'sse' : 'http']
    const flags = policyFlags(box, POLICY)
    const [front, upstream] = await Promise.all([
      listening(box, ...flags, ...transport, ...SERVER),
      listening(box, '--name', 'open', ...transport, ...SERVER),
    ])
    const reverse = await listening(box, ...flags, ...transport, '--upstream', upstream)
    const bridge = {
      command: process.execPath,
      args: [SLUICE, ...flags, '--upstream', upstream],
      env: box.env,
      stderr: 'ignore',
    }
    for (const to of [front, reverse, bridge]) await exercise(box, await ERAS[era](box, to), era === 'modern')

    const statuses = async (server) =>
      (await box.json('calls', '--filter', `server:${server} method:tools/call`)).map(({ status }) => status)
    await expect
      .poll(() => statuses('shop'))
      .toEqual([1, 2, 3].flatMap(() => ['denied', 'ok', 'denied', 'cancelled']))
    expect(await statuses('open')).toEqual(['ok', 'ok'])
  },
)
