import { Ajv2020 } from 'ajv/dist/2020.js'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { z } from 'zod'
import '../../../e2e/support/seed.ts'
import { eventually } from '../../../e2e/support/test.ts'
import { canonical } from '../../shared/json-text.ts'
import { META_KEYS } from '../protocol/message.ts'
import { Conversation } from './conversation.ts'
import { plainEntry } from './model.ts'
import { parseMock } from './read.ts'
import { sampleOf } from './sample.ts'
import { mockWithoutSecrets } from './secrets.ts'
import { StandIn } from './stand-in.ts'
import { mockText } from './write.ts'

const written = (result) =>
  mockText({ name: 'x', server: {}, generates: false, entries: [plainEntry('x', '{}', { result })] })
const readBack = (result) => parseMock(written(result)).mock.entries[0].outcome.result

test('any value comes back from the file as it went in', () => {
  const exact =
    '{"a":9223372036854775805,"b":1.10,"c":1e400,"d":-0,"<<":{"$json":1},"e":["1_000","0b11","null","~",""]}'
  const deep = `{"a":${'['.repeat(90)}1.0${']'.repeat(90)}}`
  for (const text of [exact, deep]) expect(readBack(text)).toBe(text)
  const piece = fc.constantFrom(...' \n\n\t\r#:-"\'\\|>a1.\0\u0085\u00a0\ud800', '---', '...', 'yes', '<<')
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(''))
  fc.assert(
    fc.property(
      fc.dictionary(text, fc.oneof(text, text, fc.jsonValue({ maxDepth: 2 })), { maxKeys: 6 }),
      (value) => {
        expect(canonical(readBack(JSON.stringify(value)))).toBe(canonical(JSON.stringify(value)))
      },
    ),
    { numRuns: 80 },
  )
})

test('text is written as a block, and is text to older YAML readers too', () => {
  const result = { poem: 'one\ntwo\n', answer: 'no', day: '2001-01-01' }
  const text = written(JSON.stringify(result))
  expect(text).toContain('poem: |\n        one\n        two\n')
  expect(parse(text, { version: '1.1' }).calls[0].result).toEqual(result)
})

test('a secret is also removed where it is repeated without its name', () => {
  const entries = [
    plainEntry('read', '{"as":"k7-Qx92mfa"}', { result: '{"path":"/home/ann/notes"}' }),
    plainEntry('login', '{}', { result: '{"token":"k7-Qx92mfa"}' }),
  ]
  const { mock, removed } = mockWithoutSecrets({ name: 'x', server: {}, generates: false, entries })
  expect([mock.entries[0], removed]).toEqual([{ ...entries[0], params: '{"as":"[REDACTED]"}' }, 2])
})

const HEAD = 'format: 1\nkind: mcp\ncalls:\n'

test.for([
  ['', '1:1 this is not a mock'],
  ['format: 2\nkind: mcp\nnovel: 1', '1:9 format 2 is from a newer Sluice'],
  ['format: 1\nkind: smtp', '2:7 "kind" must be mcp'],
  [`${HEAD}- method: x\n  reslt: {}`, '5:3 unknown key "reslt"; did you mean "result"?'],
  [`${HEAD}- result: {}`, '4:3 an entry needs a "method"'],
  [`${HEAD}- method: x\n  delay: 5\n  result: {}`, '5:10 "delay" must be a time'],
  [`${HEAD}- method: x\n  error: { message: no }`, '5:10 an error needs a whole number'],
  [`${HEAD}- method: x\n  result: done`, '5:11 "result" must be a map'],
  [`${HEAD}- method: x\n\tresult: {}`, '5:1 YAML is indented with spaces'],
  [
    `${HEAD}- method: tools/call\n  result: { content: [{ type: text, text: 4 }] }`,
    '5:11 clients may refuse',
  ],
])('a mistake is told at its place: %j', ([text, expected]) => {
  const [{ line, column, message }] = parseMock(text).problems
  expect(`${line}:${column} ${message}`).toContain(expected)
})

function serving(calls) {
  const standIn = new StandIn(parseMock(HEAD + calls).mock)
  const sent = []
  const conversation = new Conversation(standIn, (line) => sent.push(line.toString().trim()))
  const say = (message) =>
    conversation.responder.push(Buffer.from(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`))
  async function call(name, input) {
    const params = `{"_meta":{"trace":1},"arguments":${input},"name":"${name}"}`
    conversation.responder.push(
      Buffer.from(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":${params}}\n`),
    )
    await conversation.responder.finish()
    const { result, error } = JSON.parse(sent.at(-1))
    return result?.n ?? error.message
  }
  return { standIn, conversation, sent, say, call }
}

test('requests are matched by value and in order, and a miss names the nearest entry', async () => {
  const { standIn, call } = serving(`
- { method: tools/call, params: { name: get, arguments: { id: 9223372036854775805, v: +.5 } }, result: { n: 1 } }
- { method: tools/call, params: { name: get, arguments: { v: 0.50, id: 9223372036854775805 } }, result: { n: 2 } }
- { method: tools/call, params: { name: in, arguments: { key: "[REDACTED]", url: "a?t=[REDACTED]&b" } }, result: { n: 3 } }
- { method: tools/call, params: { name: any, arguments: <any> }, result: { n: 4 } }
- { method: tools/call, params: { name: any, arguments: {} }, error: { code: 1, message: exact } }
- { method: prompts/get, params: { name: idle }, result: { messages: [] } }`)
  const same = '{"v":5e-1,"id":9223372036854775805}'
  expect([await call('get', same), await call('get', same), await call('get', same)]).toEqual([1, 2, 2])
  expect(await call('in', '{"key":{"any":1},"url":"a?t=xyz&b"}')).toBe(3)
  expect([await call('any', '{"a":1}'), await call('any', '{}')]).toEqual([4, 'exact'])
  expect(await call('in', '{"key":1,"url":"a?t=xyz&c"}')).toContain('it has arguments.url')
  expect(await call('get', '{"v":0.5,"id":9223372036854775806,"more":1}')).toBe(
    'Sluice: The mock has no entry for this tools/call get. The nearest is tools/call get at line 5: ' +
      'it has arguments.id 9223372036854775805, not 9223372036854775806; it has no arguments.more.',
  )
  expect(standIn.report()).toMatchObject({
    replayed: 6,
    missed: 2,
    unusedEntries: [{ call: 'prompts/get idle', line: 10 }],
  })
})

test('a delayed call holds up no other, and a cancelled one is never answered', async () => {
  const { conversation, sent, say } = serving(`
- { method: slow, delay: 1h, result: {} }
- { method: steps, delay: 2ms, progress: [{ progress: 1 }, { progress: 2.0 }], result: {} }`)
  say({ id: 1, method: 'slow' })
  say({ id: 2, method: 'steps', params: { _meta: { progressToken: 't' } } })
  await eventually(() => sent.length === 3)
  say({ method: 'notifications/cancelled', params: { requestId: 1 } })
  await conversation.responder.finish()
  expect(sent).toEqual([
    '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":1,"progressToken":"t"}}',
    '{"jsonrpc":"2.0","method":"notifications/progress","params":{"progress":2.0,"progressToken":"t"}}',
    '{"jsonrpc":"2.0","id":2,"result":{}}',
  ])
})

test('a client of 2026-07-28 gets its own codes, lists and subscriptions', async () => {
  const { conversation, sent, say } = serving(`
- { method: resources/read, params: { uri: gone }, error: { code: -32002, message: Gone } }
server: { capabilities: { tools: { listChanged: true } } }`)
  const ask = (id, method, params, version = '2026-07-28') => {
    const _meta = { [META_KEYS.protocolVersion]: version, [META_KEYS.clientCapabilities]: {} }
    say({ id, method, params: { ...params, _meta } })
  }
  ask(1, 'resources/read', { uri: 'gone' })
  ask(2, 'resources/list')
  ask(3, 'resources/list', {}, '2099-01-01')
  ask(4, 'subscriptions/listen', { notifications: { toolsListChanged: true, promptsListChanged: true } })
  await conversation.responder.finish()
  const [acknowledged, ...answers] = sent.map((text) => JSON.parse(text))
  expect(acknowledged.params.notifications).toEqual({ toolsListChanged: true })
  expect(answers.toSorted((a, b) => a.id - b.id)).toMatchObject([
    { error: { code: -32_602, message: 'Gone' } },
    { result: { resources: [{ uri: 'gone' }], resultType: 'complete', ttlMs: 0 } },
    { error: { code: -32_022 } },
  ])
})

test('generated values fit their schemas', () => {
  const tree = z.object({
    get children() {
      return z.array(tree)
    },
    get parent() {
      return tree.nullable()
    },
  })
  const rich = z.object({
    texts: z.tuple([
      z.email(),
      z.uuid(),
      z.url(),
      z.iso.datetime(),
      z.ipv4(),
      z.string().min(30),
      z.string().max(2),
    ]),
    code: z.string().regex(/^(?:[A-Z]{3}|x)-\d{2,4}\.(a|b)+$/),
    numbers: z.tuple([
      z.int().gt(7).multipleOf(5),
      z.number().gt(0).lt(0.01),
      z.int().negative(),
      z.number().max(-2.5),
    ]),
    kind: z.enum(['a', 'b']),
    shape: z.discriminatedUnion('is', [
      z.object({ is: z.literal('dot') }),
      z.object({ is: z.literal('box') }),
    ]),
    both: z.intersection(
      z.looseObject({ a: z.int().min(3) }),
      z.looseObject({ a: z.int().max(4), b: z.null() }),
    ),
    counts: z.record(z.string(), z.int()),
    tree,
  })
  const schema = JSON.stringify(z.toJSONSchema(rich))
  expect(rich.safeParse(sampleOf(schema).value).error).toBeUndefined()
  expect(sampleOf(schema)).toEqual(sampleOf(schema))
  for (const each of [
    { type: 'array', items: { type: 'integer', minimum: 5 }, minItems: 3, uniqueItems: true },
    { oneOf: [{ type: 'integer' }, { type: 'number', maximum: 1 }] },
    { type: 'object', additionalProperties: { type: 'boolean' }, minProperties: 2 },
    { type: 'string', pattern: '^[a-f]+$', minLength: 12 },
  ])
    expect(new Ajv2020().validate(each, sampleOf(JSON.stringify(each)).value), JSON.stringify(each)).toBe(
      true,
    )
  expect(sampleOf('{"type":"object","required":["a"],"properties":{"a":{"$ref":"#"}}}')).toEqual({
    problem: 'it has no finite value',
  })
})
