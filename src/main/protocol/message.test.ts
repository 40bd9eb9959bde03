import { expect, test } from 'vitest'
import { readFrame } from './message.ts'

test.each([
  'warming up\n',
  '42\n',
  '\n',
  '[1,2]',
  '{"level":"info","method":"GET"}',
  '{"error":"no config"}',
  '{"jsonrpc":"2.0"}',
  'Content-Length: 36\r\n',
  '  "jsonrpc": "2.0",',
])('%j is noise', (text) => {
  expect(readFrame(text)).toEqual({ kind: 'noise' })
})

test.each([
  ['{"jsonrpc":"2.0","id":0,"method":"ping"}\r\n', { kind: 'request', id: '0', flags: [] }],
  ['{"jsonrpc":"2.0","id":"0","method":"ping"}', { kind: 'request', id: '"0"', flags: [] }],
  ['{"jsonrpc":"2.0","id":9223372036854775805,"result":{}}', { kind: 'response', id: '9223372036854775805' }],
  ['{"jsonrpc":"2.0","id":null,"method":"ping"}', { kind: 'request', flags: ['odd-id'] }],
  ['{"id":1,"result":{}}', { kind: 'response', flags: ['not-json-rpc'] }],
  ['{"jsonrpc":"2.0","id":1}', { kind: 'response', flags: ['odd-response'] }],
  ['{"jsonrpc":"2.0","error":{"code":-32700}}', { kind: 'response', id: 'null' }],
  ['{"jsonrpc":"2.0","method":"notifications/initialized"}', { kind: 'notification' }],
  [
    'loading {x}...{"jsonrpc":"2.0","id":1,"result":{}}\n',
    { kind: 'noise', glued: { id: '1', flags: ['glued'] } },
  ],
  [
    '[{"jsonrpc":"2.0","id":1,"method":"a"}, 5]',
    { kind: 'batch', messages: [{ id: '1', flags: ['batched'] }] },
  ],
])('reads %j', (text, reading) => {
  expect(readFrame(text)).toMatchObject(reading)
})
