import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { expect, vi } from 'vitest'
import { save } from '../../../e2e/support/guarded.ts'
import { script } from '../../../e2e/support/sandbox.ts'
import { isRunning, test } from '../../../e2e/support/test.ts'
import { Relay } from '../proxy/relay.ts'
import { ServerSlot } from '../proxy/server-slot.ts'
import { Injector } from './injector.ts'
import { Supervisor } from './supervisor.ts'
import { FileWatch } from './watch.ts'

const line = (message) => JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n'
const recorder = { chunk() {}, message() {}, event() {}, request() {}, note() {} }

function relayTo(toServer = () => {}) {
  const got = { client: '', server: '' }
  const give = (side, bytes) => {
    got[side] += bytes.toString()
    if (side === 'server') toServer(bytes)
  }
  const relay = new Relay(recorder, [], {
    client: ({ bytes }) => give('client', bytes),
    server: ({ bytes }) => give('server', bytes),
    unread: (from, bytes) => give(from === 'client' ? 'server' : 'client', bytes),
  })
  return { relay, got, from: (side, text) => relay.receive(side, Buffer.from(text)) }
}

test('an injected call waits for a frame boundary, and its answer is found however it comes', () => {
  const { relay, got, from } = relayTo()
  const injector = new Injector({ relay, recorder })
  const answers = []
  const send = () =>
    injector.send('{"method":"ping"}', ({ response }) => answers.push(JSON.parse(response).result))
  const answer = (result) => line({ id: JSON.parse(got.server.trim().split('\n').at(-1)).id, result })
  const [first, second] = [line({ id: 1, method: 'tools/list' }), line({ id: 2, method: 'ping' })]
  from('client', first + second.slice(0, 9))
  from('server', 'prompt> ')
  expect(relay.watches('server')).toBe(false)
  send()
  expect(got.server).toBe(first + second.slice(0, 9))
  from('client', second.slice(9))
  expect(got.server.startsWith(first + second)).toBe(true)
  from('server', answer('after a prompt') + 'next\n')
  expect(got.client).toBe('prompt> \nnext\n')
  send()
  for (const char of answer('in pieces')) from('server', char)
  send()
  from('server', `log ${answer('glued')}`)
  send()
  const clients = line({ id: 2, result: {} }).trim()
  from('server', `[${answer('batched').trim()},${clients}]\n`)
  const cancel = send()
  const late = answer('late')
  cancel()
  from('server', late)
  expect(answers).toEqual(['after a prompt', 'in pieces', 'glued', 'batched'])
  expect(got.client).toBe(`prompt> \nnext\nlog \n[${clients}]\n`)
})

test.for([
  ['ANSWER {done}', ' {done}\n'],
  ['ANSWERCLIENTS', 'CLIENTS\n'],
  ['CLIENTS... PROGRESS ANSWER', 'CLIENTS...  \n'],
  ['{"id":1} {"id":2} {"id":3} {"id":4} ANSWER', '{"id":1} {"id":2} {"id":3} {"id":4} \n'],
  ['answering ID: ANSWER CLIENTS', 'CLIENTS\n'],
  ['{"id":ID,"result":NaN}\nANSWER', ''],
])('nothing of an injected call reaches the client from %j, even behind a prompt and in pieces', (texts) => {
  for (const prompt of ['', '> ']) {
    const { relay, got, from } = relayTo()
    const reports = []
    from('client', line({ id: 1, method: 'tools/list' }))
    if (prompt) from('server', prompt)
    new Injector({ relay, recorder }).send('{"method":"ping"}', ({ type }) => reports.push(type))
    const { id } = JSON.parse(got.server.trim().split('\n').at(-1))
    const parts = {
      ID: JSON.stringify(id),
      ANSWER: line({ id, result: {} }),
      CLIENTS: line({ id: 1, result: {} }),
      PROGRESS: line({ method: 'notifications/progress', params: { progressToken: id, progress: 1 } }),
    }
    const [printed, left] = texts.map((text) =>
      text.replaceAll(/ID|ANSWER|CLIENTS|PROGRESS/g, (name) => parts[name].trim()),
    )
    for (const char of printed + '\n') from('server', char)
    expect(got.client).toBe((prompt && prompt + (left || '\n')) || left)
    expect(reports).toEqual(texts[0].includes('PROGRESS') ? ['progress', 'answer'] : ['answer'])
  }
})

test('the progress of an injected task never reaches the client', ({ onTestFinished }) => {
  vi.useFakeTimers({ toFake: ['performance'] })
  onTestFinished(() => void vi.useRealTimers())
  const { relay, got, from } = relayTo()
  const injector = new Injector({ relay, recorder })
  const answered = (result) => {
    injector.send('{"method":"tools/call"}', () => {})
    const { id } = JSON.parse(got.server.trim().split('\n').at(-1))
    from('server', line({ id, result }))
    vi.advanceTimersByTime(60_000)
    return id
  }
  from('client', line({ id: 1, method: 'tools/list' }))
  answered({})
  expect(relay.watches('server')).toBe(false)
  const progressToken = answered({ task: { taskId: 'a' } })
  answered({})
  from('server', line({ method: 'notifications/progress', params: { progressToken, progress: 1 } }))
  expect(got.client).toBe('')
})

/** Asks for roots as id 0 on `ask`, leaves half a line on `hang`, and tells all that it has heard on `heard`. */
const SERVER = `const heard = []
const say = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }))
require('readline').createInterface({ input: process.stdin }).on('line', (text) => {
  const { id, method, params, result } = JSON.parse(text)
  heard.push(method ? [method, ...Object.values(params ?? {})].join(' ') : id + ' ' + result)
  if (method === 'ask') say({ id: 0, method: 'roots/list' })
  if (method === 'hang') process.stdout.write('{"jsonrpc":')
  else if (method && id !== undefined) say({ id, result: { heard } })
})`

function supervised(box) {
  const { relay, got, from } = relayTo((bytes) => slot.write(bytes))
  const ended = Promise.withResolvers()
  const slot = new ServerSlot(
    { command: script(SERVER) },
    {
      stdout: (chunk) => relay.receive('server', chunk),
      stdoutEnded() {},
      stderr() {},
      drained() {},
      ended: ended.resolve,
    },
  )
  box.defer(() => (slot.stop(), ended.promise))
  const supervisor = new Supervisor({ relay, recorder }, slot, true)
  const messages = () =>
    got.client
      .split('\n')
      .filter(Boolean)
      .map((text) => JSON.parse(text))
  const answerTo = async (id) => {
    await expect.poll(() => messages().some((message) => message.id === id)).toBe(true)
    return messages().find((message) => message.id === id)
  }
  const send = (id, method, params) => from('client', line({ id, method, params }))
  return { slot, supervisor, from, messages, answerTo, send, ended: ended.promise }
}

test.for([
  ['closes its input', (slot) => slot.stop(), '"heard":["queued"]'],
  ['sends SIGTERM', (slot) => slot.signal('SIGTERM'), 'The call has not run'],
])('a call that waits for a restart is answered if the client %s', async ([, leave, words], { box }) => {
  const { slot, supervisor, send, messages, ended } = supervised(box)
  supervisor.restart('a test asked').catch(() => {})
  await Promise.resolve()
  send(1, 'queued')
  leave(slot)
  await ended
  expect(JSON.stringify(messages())).toContain(words)
})

test('a new process gets the settings of the old one, and none of its answers or half lines', async ({
  box,
}) => {
  const { slot, supervisor, from, messages, answerTo, send } = supervised(box)
  send(1, 'initialize', { protocolVersion: '2025-11-25' })
  send(2, 'logging/setLevel', { level: 'debug' })
  send(3, 'resources/subscribe', { uri: 'a' })
  send(4, 'resources/subscribe', { uri: 'b' })
  send(5, 'resources/unsubscribe', { uri: 'a' })
  send(6, 'ask')
  send(7, 'hang')
  await answerTo(6)
  const { pid } = slot.process
  expect(await supervisor.restart('a test asked')).toBe(1)
  expect([isRunning(pid), (await answerTo(7)).error.code]).toEqual([false, -31002])
  send(8, 'ask')
  await answerTo(8)
  from('client', line({ id: 0, result: 'stale' }))
  from(
    'client',
    line({ id: messages().findLast(({ method }) => method === 'roots/list').id, result: 'fresh' }),
  )
  send(9, 'heard')
  expect((await answerTo(9)).result.heard).toEqual([
    'initialize 2025-11-25',
    'notifications/initialized',
    'logging/setLevel debug',
    'resources/subscribe b',
    'ask',
    '0 fresh',
    'heard',
  ])
})

test('a watch survives atomic saves and replaced folders, and ignores dependencies', async ({ box }) => {
  const [source, config] = [join(box.folder, 'src'), save(join(box.folder, 'config'), 'a')]
  mkdirSync(join(source, 'node_modules'), { recursive: true })
  const changes = []
  const watch = new FileWatch([source, config], box.home, {}, (path) => changes.push(basename(path)))
  box.defer(() => watch.close())
  const notices = async (name, change) => {
    changes.length = 0
    change()
    await expect.poll(() => changes.at(-1)).toBe(name)
  }
  await notices('config', () => {
    save(config, 'b')
    for (const ignored of ['src/node_modules/x', 'src/.x.swp', 'beside'])
      writeFileSync(join(box.folder, ignored), '')
  })
  await notices('config', () => save(config, 'c'))
  await notices('src', () => rmSync(source, { recursive: true }))
  await notices('src', () => mkdirSync(join(source, 'new'), { recursive: true }))
  await notices('deep', () => writeFileSync(join(source, 'new/deep'), ''))
  expect(() => new FileWatch([join(source, 'absent')], box.home, {}, () => {})).toThrow('does not exist')
})
