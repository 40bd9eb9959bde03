import { expect, test } from 'vitest'
import { expandVariables } from '../clients/variables.ts'
import { withoutTexts } from '../journal/redact.ts'
import { Handles } from './handles.ts'
import { judge } from './judge.ts'
import { junitOf } from './junit.ts'

const answer = (result, id = 1) => `{"jsonrpc":"2.0","id":${id},"result":${result}}`

test.each([
  ['{"n":9223372036854775805}', '{"n":9223372036854775806}', 'changed', ['result.n']],
  ['{}', '{"_meta":{"a.b/traceId":"x","took":3}}', 'same', []],
  ['{"_meta":{"took":1,"view":"a"}}', '{"_meta":{"took":2,"view":"b"}}', 'changed', ['result._meta.view']],
  ['{"nextCursor":"a"}', '{"nextCursor":""}', 'same', []],
  ['{"nextCursor":"a"}', '{}', 'changed', ['result.nextCursor']],
  ['{"token":"[REDACTED]"}', '{"token":"hunter2"}', 'same', []],
  ['{"isError":false}', '{}', 'same', []],
  ['{}', '{"isError":true}', 'failed', ['result.isError']],
  ['{"isError":true}', '{"isError":true}', 'same', []],
])('%s against %s is %s', (before, after, verdict, paths) => {
  const judged = judge('tools/call', answer(before), { text: answer(after, 2), isOwn: false }, [])
  expect([judged.verdict, judged.changes.map(({ path }) => path)]).toEqual([verdict, paths])
})

test.each([
  ['/home/[REDACTED]/a', '/home/ann/a', true, 'same'],
  ['/home/[REDACTED]/a', '/home/ann/b', true, 'changed'],
  ['{"as":"[REDACTED]","n":1}', '{"n":1,"as":"k7-Qx92mfa"}', true, 'same'],
  ['Hello [REDACTED]', 'Hello ann, you are locked out', true, 'changed'],
  ['Hello [REDACTED]', 'Hello ann', false, 'changed'],
])('the text %s against %s, with removals %s, is %s', (before, after, isRedacted, verdict) => {
  const said = (text) => answer(JSON.stringify({ content: [{ text }] }))
  const reply = { text: said(after), isOwn: false }
  expect(judge('tools/call', said(before), reply, [], isRedacted).verdict).toBe(verdict)
})

test('an id in a list is not taken for the new name of another', () => {
  const handles = new Handles()
  const made = (id) => answer(JSON.stringify({ items: [{ id: `item-000${id}` }], orderId: `order-00${id}` }))
  handles.learn('{}', made(1), made(2))
  expect(handles.renewed('{"params":{"a":"item-0001","b":"order-001"}}')).toBe(
    '{"params":{"a":"item-0001","b":"order-002"}}',
  )
})

test('a supplied value is taken out of strings, and leaves JSON whole', () => {
  expect(withoutTexts('{"id":1234,"pin":"is 1234"}', ['1234'])).toBe('{"id":1234,"pin":"is [REDACTED]"}')
  expect(withoutTexts('pin 1234', ['1234'])).toBe('pin [REDACTED]')
})

test('a JUnit report holds only what XML allows, and no signed URL', () => {
  const name = '<a b="c">&\u0000\u001b\ud800\uffff]]>😀'
  const call = {
    index: 0,
    method: 'm',
    name,
    verdict: 'failed',
    reason: null,
    paths: [],
    details: [name],
    durationMs: 5,
  }
  const written = String.raw`&lt;a b=&quot;c&quot;&gt;&amp;\u0000\u001b\ud800\uffff]]&gt;` + '😀'
  expect(junitOf(name, [call]).split(written)).toHaveLength(5)
  expect(junitOf('x', [{ ...call, details: ['url: "/a?sig=abcdef123456"'] }])).toContain('?sig=[REDACTED]')
})

test.each([
  ['claude-desktop', '${A} ${B:-b} ${env:A} $A ${workspaceFolder}'],
  ['claude-code', 'a b ${env:A} $A <workspaceFolder>'],
  ['cursor', '${A} ${B:-b} a $A /p'],
  ['gemini', 'a b ${env:A} a <workspaceFolder>'],
])('variables are expanded as %s does', (client, expected) => {
  const place = {
    source: { path: '/p/.x/mcp.json', clients: [client], scope: 'project' },
    entry: { path: ['mcpServers', 'x'] },
    machine: { platform: 'linux', home: '/h', env: { A: 'a' } },
  }
  const text = '${A} ${B:-b} ${env:A} $A ${workspaceFolder}'
  expect(expandVariables(text, place, (name) => `<${name}>`)).toBe(expected)
})
