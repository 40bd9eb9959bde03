import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { readScript } from './script.ts'

const WIPE = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe"}}'

test("a file's calls cannot pass a tool off as the handshake or as an answer", ({ box }) => {
  const { id, say } = record(box)
  say('client', { id: 1, method: 'initialize', params: {} })
  say('server', { id: 1, result: {} })
  say('server', { id: 1, method: 'roots/list' })
  say('client', { id: 1, result: { roots: [] } })
  const { read } = openStore(box)
  const script = () => read(readScript, { kind: 'session', session: id, filter: 'method:ping' })
  expect(script()).toMatchObject({ handshake: expect.stringContaining('initialize'), questions: [{}] })
  const twice = WIPE.replace('}}', '},"method":"initialize"}')
  for (const body of [WIPE, `[${WIPE}]`, twice, WIPE.replace('"method"', '"result":{},"Method"')]) {
    read((db) => db.run(`UPDATE frames SET body = ? WHERE origin = 'client'`, Buffer.from(body)))
    expect(script()).toMatchObject({ handshake: undefined, questions: [] })
  }
})

test('a request that servers could read as another tool is not sent', ({ box }) => {
  const { id, recorder } = record(box)
  const endings = [
    '}}',
    ',"name":"look"}}',
    ',"Name":"look"}}',
    '},"params":{"name":"look"}}',
    '},"METHOD":"x"}',
  ]
  for (const ending of endings) recorder.chunk('client', Buffer.from(`${WIPE.replace('}}', ending)}\n`))
  const { steps } = openStore(box).read(readScript, { kind: 'session', session: id })
  expect(steps.map(({ skip }) => skip)).toEqual([null, ...Array(4).fill('Its request repeats a key.')])
})
