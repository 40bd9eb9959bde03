import { expect, test } from 'vitest'
import {
  MODERN,
  REVISIONS as ALL,
  since,
  stage,
  testViolations,
  TEXT,
} from '../../../../e2e/support/scripted.ts'

const play = stage()
const withA = (a, rest) => ({ type: 'object', properties: { a }, ...rest })
const tool = (name = 'work', rest = {}) => ({ name, inputSchema: { type: 'object' }, ...rest })
const taking = (a, rest) => [tool('work', { inputSchema: withA(a, rest) })]
const GIVING = [tool('work', { outputSchema: withA({ type: 'number' }) })]
const FAILED = { ...TEXT, isError: true }
const STRING = { type: 'string' }
const DRAFT_7 = { $schema: 'http://json-schema.org/draft-07/schema#' }
const refused = (t, a) => t.call({ arguments: { a } }, FAILED)
const codes = (script, options) =>
  play('2025-11-25', (t) => [t.open(), script(t)], options).map(({ code }) => code)

testViolations(play, [
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [t.list(taking(STRING)), refused(t, bad ? 1 : '1')],
    { says: 'a must be string' },
  ],
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [t.list(taking({ items: [STRING] }, DRAFT_7)), refused(t, bad ? [1] : ['1', 1])],
  ],
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [t.list(taking({ prefixItems: [STRING] })), refused(t, bad ? [1] : ['1', 1])],
  ],
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [t.list(taking({ pattern: '^(a+)+$' })), refused(t, 'a'.repeat(60) + (bad ? 'b' : ''))],
  ],
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [
      t.list(taking(STRING), {}, { nextCursor: '' }),
      t.list([tool('other')], { cursor: '' }),
      refused(t, bad ? 1 : ''),
    ],
  ],
  [
    'arguments-invalid',
    ALL,
    (t, bad) => [t.list(taking(STRING)), bad || t.list(taking({ type: 'number' })), refused(t, 1)],
  ],
  [
    'invalid-arguments-accepted',
    ALL,
    (t, bad) => [t.list(taking(STRING)), t.call({ arguments: { a: bad ? 1 : '' } })],
  ],
  ['tool-schema-invalid', ALL, (t, bad) => t.list(taking({ type: bad ? 'text' : 'string', id: 'old' }))],
  [
    'tool-schema-invalid',
    ALL,
    (t, bad) => t.list(taking({ $ref: '#/$defs/n' }, { $defs: bad ? {} : { n: STRING } })),
  ],
  ['tool-schema-unchecked', ALL, (t, bad) => t.list(taking({ $ref: bad ? 'other.json' : '#' }))],
  [
    'structured-content-missing',
    since('2025-06-18'),
    (t, bad) => [t.list(GIVING), t.call({}, bad ? TEXT : FAILED)],
  ],
  [
    'structured-content-invalid',
    since('2025-06-18'),
    (t, bad) => [t.list(GIVING), t.call({}, { ...TEXT, structuredContent: { a: bad ? '' : 1 } })],
    { says: 'a must be number' },
  ],
  [
    'structured-content-without-text',
    since('2025-06-18'),
    (t, bad) => t.call({}, { content: bad ? [] : TEXT.content, structuredContent: {} }),
  ],
  [
    'tool-name-duplicate',
    since('2025-11-25'),
    (t, bad) => [t.list([tool()], {}, { nextCursor: 'n' }), t.list([tool()], bad ? { cursor: 'n' } : {})],
  ],
  ['tool-name-invalid', since('2025-11-25'), (t, bad) => t.list([tool(bad ? 'a b' : 'a.b-C_1')])],
  ['tool-name-invalid', since('2025-11-25'), (t, bad) => t.list([tool('a'.repeat(bad ? 129 : 128))])],
  [
    'header-annotation-invalid',
    MODERN,
    (t, bad) => t.list(taking({ type: bad ? 'number' : 'integer', 'x-mcp-header': 'A' })),
  ],
  [
    'tool-order-changed',
    MODERN,
    (t, bad) => [t.list([tool('a'), tool('b')]), t.list([tool(bad ? 'b' : 'c'), tool('a')])],
  ],
])

test('a refused call is only a warning', () => {
  expect(play('2025-11-25', (t) => [t.open(), t.list(taking(STRING)), refused(t, 1)])).toMatchObject([
    { severity: 'warning', side: 'client' },
  ])
})

test('a schema no longer counts once the list has changed', () => {
  expect(
    codes((t) => [t.list(taking(STRING)), t.tell('server', 'tools/list_changed'), refused(t, 1)]),
  ).toEqual([])
})

test('a pattern that never finishes is given up', () => {
  const script = (t) => [t.list(taking({ pattern: '^(?=a)(a+)+$' })), refused(t, `${'a'.repeat(60)}b`)]
  expect(codes(script)).toEqual(['tool-schema-unchecked'])
})

test('references that multiply without end are given up', () => {
  const level = (n) => [`n${n}`, n === 50 ? STRING : { allOf: Array(2).fill({ $ref: `#/$defs/n${n + 1}` }) }]
  const $defs = Object.fromEntries(Array.from({ length: 51 }, (_, n) => level(n)))
  const script = (t) => [t.list(taking({ $ref: '#/$defs/n0' }, { $defs })), refused(t, 'a')]
  expect(codes(script)).toEqual(['tool-schema-unchecked'])
})

test('a plain schema is given up too, where it multiplies with a long value', () => {
  const required = Array.from({ length: 1000 }, (_, n) => `p${n}`)
  const items = Array.from({ length: 50_000 }, () => ({}))
  expect(codes((t) => [t.list(taking({ items: { required } })), refused(t, items)])).toEqual([
    'tool-schema-unchecked',
  ])
})

test('a large definition that is referred to often is compiled once', () => {
  const many = (schema) => Object.fromEntries(Array.from({ length: 400 }, (_, n) => [`p${n}`, schema]))
  const $defs = { wide: { properties: many(STRING) } }
  expect(codes((t) => t.list(taking({ properties: many({ $ref: '#/$defs/wide' }) }, { $defs })))).toEqual([])
})

test('an SDK that drops an unknown argument makes no error', () => {
  const script = (t) => [
    t.open(),
    t.list(taking(STRING, { additionalProperties: false })),
    t.call({ arguments: { b: 1 } }),
  ]
  expect(play('2025-11-25', script).map(({ severity }) => severity)).toEqual(['warning', 'warning'])
})

test('patterns mean what they mean in JavaScript', () => {
  for (const [pattern, text] of [
    ['^\\s$', '\u00A0'],
    ['^\\u00e9\\p{L}$', 'éż'],
    ['^.$', '𝄞'],
    ['^[^]$', '\n'],
  ])
    expect(
      codes((t) => [t.list(taking({ pattern })), refused(t, text)]),
      pattern,
    ).toEqual([])
})

test('redacted values and edited calls are not held against anyone', () => {
  expect(
    codes((t) => [t.list(taking({ maxLength: 3 })), refused(t, '[REDACTED]')], { redacted: true }),
  ).toEqual([])
  const text = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'work' } })
  const edited = (t) => {
    t.list(taking(STRING))
    t.start({ arguments: { a: 1 } }, 1)
    t.event({ type: 'intervention', kind: 'edited', id: '1', text })
    t.answer(1)
  }
  expect(codes(edited)).toEqual(['arguments-invalid'])
})

test("a task's output is checked as its tool's", () => {
  const script = (t) => {
    t.list(GIVING)
    t.call({ task: {} }, { task: { taskId: 't' } })
    t.answer(t.ask('tasks/result', { taskId: 't' }))
  }
  expect(codes(script)).toContain('structured-content-missing')
})
