import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { expect } from 'vitest'
import { save } from './support/guarded.ts'
import { record } from './support/recording.ts'
import { SLUICE } from './support/sandbox.ts'
import { direct, legacyClient, modernClient } from './support/sdk.ts'
import { isWindows, test } from './support/test.ts'

const MCP = [process.execPath, SLUICE, 'mcp']
const TOKEN = `ghp_planted${'x'.repeat(25)}`

test('an agent reads the traffic in either era, but no secret and not its own calls', async ({ box }) => {
  const [wrapped, modern] = await Promise.all([
    legacyClient(box, box.wrapped(MCP)),
    modernClient(box, direct(box, MCP)),
  ])
  const entry = { command: 'shop', env: { SHOP_KEY: 'planted-config' } }
  save(join(box.folder, '.cursor/mcp.json'), JSON.stringify({ mcpServers: { shop: entry } }))
  // Recorded after the servers have started.
  const { id: session, call, say, recorder } = record(box, 'shop', undefined, { command: ['shop', TOKEN] })
  const long = `${'🦦 '.repeat(9000)}${TOKEN} end`
  call('login', { user: 'ada', password: 'planted-1' }, { content: [{ type: 'text', text: long }] })
  say('client', { id: 'r', method: 'resources/read', params: { uri: 'https://a.test/f?sig=planted-22' } })
  say('server', { id: 'r', error: { code: 1, message: `refused ${TOKEN}, planted-1 and planted-config` } })
  recorder.chunk('server', Buffer.from(`starting with ${TOKEN}\n`))

  for (const client of [wrapped, modern]) {
    const { tools } = await client.listTools()
    expect(tools.map(({ name }) => name)).toEqual([
      'list_sessions',
      'search_calls',
      'read_call',
      'get_findings',
    ])
    for (const tool of tools)
      expect(tool).toMatchObject({ annotations: { readOnlyHint: true }, outputSchema: { type: 'object' } })
    const attempt = (name, input) => client.callTool({ name, arguments: input })
    const ask = async (name, input = {}) => {
      const result = await attempt(name, input)
      expect(result.structuredContent?.notice, result.content[0].text).toContain('untrusted')
      expect(JSON.stringify(result)).not.toContain('planted')
      return result.structuredContent
    }
    const found = async (filter) => (await ask('search_calls', { filter })).calls.map(({ method }) => method)

    expect((await ask('list_sessions')).sessions).toMatchObject([{ id: session, server: 'shop', calls: 2 }])
    const first = await ask('search_calls', { limit: 1 })
    const second = await ask('search_calls', { limit: 1, cursor: first.nextCursor, session: 'last' })
    expect(first.calls).toMatchObject([{ method: 'resources/read', status: 'error' }])
    expect(second).toMatchObject({ calls: [{ name: 'login' }], nextCursor: null })
    expect(await found('ada args.user:ada -status:error')).toEqual(['tools/call'])
    // A right guess at a secret looks like a wrong one.
    expect(await found('pla OR planted OR args.password:p* OR name:*sig=p*')).toEqual([])
    expect(await found('-planted')).toHaveLength(2)

    const { id } = second.calls[0]
    let { untrustedText: whole, nextOffset } = (await ask('read_call', { id })).messages[1]
    expect(whole.length).toBeLessThan(long.length / 2)
    while (nextOffset !== null) {
      const [part] = (await ask('read_call', { id, message: 1, offset: nextOffset })).messages
      expect(part.untrustedText.isWellFormed()).toBe(true)
      whole += part.untrustedText
      nextOffset = part.nextOffset
    }
    expect(JSON.parse(whole).result.content[0].text).toBe(long.replace(TOKEN, '[REDACTED]'))
    expect((await ask('get_findings')).findings.map(({ code }) => code)).toContain('stdout-noise')

    for (const [name, input, words] of [
      ['read_call', { id, reveal: true }, 'reveal'],
      ['read_call', { id: 99_999 }, 'no call 99999'],
      ['search_calls', { filter: 'duration:soon' }, 'duration:>500ms'],
    ])
      expect(await attempt(name, input)).toMatchObject({
        isError: true,
        content: [{ text: expect.stringContaining(words) }],
      })
  }
})

test('a request at the end of a pipe is answered, whatever the configs name', async ({ box }) => {
  // Some password managers serve an env file as a pipe, which blocks until the user unlocks it.
  const envFile = join(box.folder, '.env')
  if (!isWindows) execFileSync('mkfifo', [envFile])
  const env = { A: `\${file:${envFile}}` }
  const odd = { url: 'http://a.test', env_http_headers: { a: 'constructor' } }
  const servers = JSON.stringify({ mcpServers: { shop: { command: 'shop', envFile, env }, odd } })
  save(join(box.folder, '.cursor/mcp.json'), servers)
  save(join(box.home, 'gateway.json'), JSON.stringify({ mcpServers: { shop: { command: 'shop', envFile } } }))
  record(box, 'shop').end()
  const peer = box.spawn(MCP)
  await peer.initialize()
  peer.send({ id: 'last', method: 'tools/call', params: { name: 'list_sessions', arguments: {} } })
  expect(await peer.end()).toBe(0)
  const { result } = JSON.parse(peer.lines.at(-1))
  expect(result.structuredContent?.sessions, JSON.stringify(result)).toHaveLength(1)
})
