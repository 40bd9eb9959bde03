import { expect, test } from 'vitest'
import { invoke } from './invoke.ts'
import { Lane } from './lane.ts'

const request = (params) => `{"jsonrpc":"2.0","id":9223372036854775805,"method":"m","params":${params}}`
const through = (params, run) => invoke(run, { name: 'onRequest', text: request(params), context: {} })

test.for([
  ['{"a":1.10, "b":[ 1e400,-0,"\\u00e9" ]}', (p) => (p.c = 1), '{"a":1.10,"b":[ 1e400,-0,"\\u00e9" ],"c":1}'],
  [
    '{"ids":[9223372036854775805,9223372036854775806]}',
    (p) => p.ids.shift(),
    '{"ids":[9223372036854775806]}',
  ],
  ['{"a":[1,1e400,0.12345678901234567890]}', (p) => p.a.shift(), '{"a":[1e400,0.12345678901234567890]}'],
  ['{"a":1.0,"b":2,"__proto__":3.0}', (p) => (p.b = undefined), '{"a":1.0,"__proto__":3.0}'],
])('a change to %s keeps the rest as it was spelt', async ([before, change, after]) => {
  expect(await through(before, ({ params }) => void change(params))).toEqual({
    kind: 'changed',
    text: request(after),
  })
})

test('a copy is no change, and the id cannot be broken', async () => {
  for (const run of [
    (r) => structuredClone(r),
    (r) => ({ ...r, id: 1 }),
    (r) => void Reflect.deleteProperty(r, 'id'),
  ])
    expect(await through('{ "a": 1.0 }', run)).toEqual({ kind: 'untouched' })
  expect((await through('{}', () => ({ result: {} }))).text).toBe(
    '{"jsonrpc":"2.0","id":9223372036854775805,"result":{}}',
  )
})

test('what is no message is refused', async () => {
  for (const given of [true, [], {}, { error: 'no' }, { result: {}, error: {} }, { method: 'm', params: 1 }])
    expect((await through('{}', () => given)).kind).toBe('failed')
  await expect(through('{}', (r) => void (r.params.self = r))).rejects.toThrow('contains itself')
})

test('a request may overtake a slow one, but nothing passes a notification', async () => {
  const [lane, sent, slow] = [new Lane(), [], Promise.withResolvers()]
  const add = (name, isOrdered, ready = Promise.resolve()) =>
    lane.add(
      ready.then(() => () => sent.push(name)),
      isOrdered,
    )
  void add('slow', false, slow.promise)
  const quick = add('quick', false)
  void add('cancel', true)
  void add('later', false)
  await quick
  slow.resolve()
  await lane.drain()
  expect(sent).toEqual(['quick', 'slow', 'cancel', 'later'])
})
