import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { modernServer } from '../fixtures/modern-server.js'
import {
  execute,
  findingsIn,
  gatewayArgs,
  httpServer,
  onHttp,
  onStdio,
  textIn,
  use,
} from '../support/gateway.ts'
import { approver, rules, save } from '../support/guarded.ts'
import { behave, mockUpstream } from '../support/mock-upstream.ts'
import { openStore } from '../support/recording.ts'
import { recorded } from '../support/remote.ts'
import { official, script } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { test } from '../support/test.ts'

test('an SDK client discovers and scripts three servers, under policy, with the calls nested', async ({
  box,
}) => {
  const [note, copy] = ['note.txt', 'copy.txt'].map((name) => join(box.folder, name))
  writeFileSync(note, 'Grüße 🌊')
  const [command, ...args] = official('memory')
  const servers = {
    files: official('filesystem', box.folder),
    'data-store': { type: 'stdio', command, args, env: { MEMORY_FILE_PATH: join(box.folder, 'memory') } },
    while: { type: 'http', url: await httpServer(box, modernServer), allowedTools: ['add', 'echo'] },
    broken: [...script('console.error("no licence"); process.exit(3)'), '${LICENCE_KEY}'],
  }
  const policy = save(join(box.folder, 'policy.yaml'), {
    tools: {
      move_file: rules({ action: 'deny', on_deny: 'No moving' }),
      write_file: rules({ action: 'require_approval' }),
      execute: rules({ action: 'deny' }),
    },
  })
  const started = [...gatewayArgs(box, servers), '--policy', policy]
  box.env.LICENCE_KEY = 'plain-words'
  const client = await legacyClient(box, onStdio(box, started))

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual([
    'list-servers',
    'list-server-tools',
    'tool-details',
    'inspect-tool-response',
    'execute',
  ])
  expect(client.getInstructions()).toContain('Servers: files, data_store, _while, broken.')
  expect((await use(client, 'list-servers')).split('\n')).toEqual([
    expect.stringMatching(/^files: \d+ tools$/),
    expect.stringMatching(/^data_store \("data-store"\): \d+ tools$/),
    '_while ("while"): 2 tools',
    'broken: failed. The server exited with code 3. Its last stderr: no licence',
  ])
  expect(await use(client, 'list-server-tools', { luaServerName: 'files' })).toMatch(
    /^read_text_file\(\{ path, tail\?, head\? \}\): Read the .* as text\.$/m,
  )
  const add = { luaServerName: '_while', luaToolName: 'add' }
  const details = await use(client, 'tool-details', add)
  expect(details).toMatch(/Input schema: \{.*"a".*\n\nOutput schema.*"sum"/)
  expect((await execute(client, details.split('Example:')[1])).structuredContent).toEqual({ sum: 2 })
  expect(await use(client, 'inspect-tool-response', { ...add, sampleArgs: { a: 2, b: 3 } })).toBe(
    'local r = _while.add(…):await() gives its data:\nr: table\nr.sum: number, such as 5',
  )
  expect(await use(client, 'tool-details', { ...add, luaToolName: 'ad' })).toContain('Did you mean add?')
  expect(await use(client, 'list-server-tools')).toContain('"luaServerName" must be given')
  expect(textIn(await execute(client, '_while.count({ to = 1 }):await()'))).toContain('has no tool "count"')

  const running = execute(
    client,
    `local read, sum = files.read_text_file({ path = [[${note}]] }), _while.add({ a = 1, b = 2 })
     local entity = { name = read:await().content, entityType = "note", observations = {} }
     data_store.create_entities({ entities = { entity } }):await()
     local _, denial = pcall(function() files.move_file({ source = [[${note}]], destination = [[${copy}]] }):await() end)
     files.write_file({ path = [[${copy}]], content = entity.name }):await()
     result({ graph = data_store.read_graph():await(), sum = sum:await().sum, denial = denial })`,
  )
  const person = approver(box)
  expect(await person.next()).toMatchObject({ server: 'files', tool: 'write_file' })
  expect(existsSync(copy)).toBe(false)
  await person.allow()
  expect((await running).structuredContent).toEqual({
    graph: { entities: [{ name: 'Grüße 🌊', entityType: 'note', observations: [] }], relations: [] },
    sum: 3,
    denial: 'script:4: files.move_file failed: [POLICY DENIED] No moving',
  })
  expect(readFileSync(copy, 'utf8')).toBe('Grüße 🌊')

  await client.close()
  const commands = openStore(box).read((db) => db.all("SELECT * FROM sessions WHERE name = 'broken'"))
  expect(JSON.stringify(commands)).toContain('[REDACTED]')
  expect(JSON.stringify(commands)).not.toContain('plain-words')
  const calls = recorded(box)
    .calls()
    .map(({ call }) => call)
  const outer = calls.findLast(({ name }) => name === 'execute')
  const inner = calls.filter(({ parent }) => parent?.id === outer.id)
  expect(inner.map(({ server, name, status }) => `${server} ${name} ${status}`).toSorted()).toEqual([
    'data-store create_entities ok',
    'data-store read_graph ok',
    'files move_file denied',
    'files read_text_file ok',
    'files write_file ok',
    'while add ok',
  ])
  expect(findingsIn(box).filter((finding) => finding.startsWith('gateway'))).toEqual([
    expect.stringContaining("must have required property 'luaServerName'"),
  ])
})

const RUNAWAYS = [
  'while true do pcall(function() while true do end end) end',
  'result(string.rep("a", 40):find(string.rep("a*", 40) .. "b"))',
]

test('a client goes on while the scripts of another run away', async ({ box }) => {
  const servers = { sums: await httpServer(box, modernServer) }
  const gateway = await onHttp(
    box,
    gatewayArgs(box, servers, { limits: { seconds: 600, memoryMegabytes: 16 } }),
  )
  const [wild, calm] = await Promise.all([gateway.legacy('wild'), gateway.modern('calm')])
  let ended = 0
  for (const source of RUNAWAYS)
    execute(wild, `sums.echo({ text = "off" }):await() ${source}`).then(
      () => ended++,
      () => {},
    )
  const { calls } = recorded(box)
  await expect
    .poll(() => calls().filter(({ call }) => call.name === 'echo' && call.status === 'ok'))
    .toHaveLength(2)

  const bomb = 'local s = "x" while true do pcall(function() s = s .. s end) end'
  expect(textIn(await execute(wild, bomb))).toContain('limits.memoryMegabytes')
  expect((await execute(calm, 'result(sums.add({ a = 1, b = 2 }):await())')).structuredContent).toEqual({
    sum: 3,
  })
  expect(ended).toBe(0)
})

test('an endless loop and a slow pattern end at the time limit', async ({ box }) => {
  const gateway = box.start(gatewayArgs(box, { unused: script('') }, { limits: { seconds: 0.3 } }))
  await gateway.initialize()
  for (const { result } of await Promise.all(
    RUNAWAYS.map((source) => gateway.call('execute', { script: source })),
  ))
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('limits.seconds') }],
    })
})

test('values keep their digits from one server to another, and a cancellation reaches the server', async ({
  box,
}) => {
  const value = '{"big":9223372036854775807,"empty":[],"none":null,"text":"é\\u0000🌊"}'
  const upstream = await mockUpstream(box, (visit) => {
    const { message, tool, answer, json } = visit
    if (message.method === 'tools/list')
      return answer({ tools: ['give', 'take-it', 'hang'].map((name) => ({ name })) })
    if (!tool) return behave(visit, 'session')
    if (tool !== 'hang')
      json(`{"jsonrpc":"2.0","id":${message.id},"result":{"content":[],"structuredContent":${value}}}`)
  })
  const gateway = box.start(gatewayArgs(box, { a: upstream.url, b: upstream.url }))
  await gateway.initialize()
  await gateway.call('execute', { script: 'result(b.take_it(a.give():await()):await())' })
  expect(gateway.lines.at(-1)).toContain(`"structuredContent":${value}`)
  const sent = (part) => upstream.seen.find(({ body }) => body.includes(part))
  expect(sent('take-it').body).toContain(`"arguments":${value}`)

  gateway.send({
    id: 'stuck',
    method: 'tools/call',
    params: { name: 'execute', arguments: { script: 'a.hang():await()' } },
  })
  await expect.poll(() => sent('"hang"')).toBeDefined()
  gateway.send({ method: 'notifications/cancelled', params: { requestId: 'stuck' } })
  await expect
    .poll(() => sent('notifications/cancelled')?.message.params.requestId)
    .toBe(sent('"hang"').message.id)
  expect(await gateway.end()).toBe(0)
  expect(gateway.stdout.toString()).not.toContain('stuck')
})
