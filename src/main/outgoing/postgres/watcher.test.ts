import fc from 'fast-check'
import { serialize } from 'pg-protocol'
import { expect, test } from 'vitest'
import { chunkings } from '../../../../e2e/support/chunks.ts'
import { exchangeSchema } from '../../../shared/outgoing/exchange.ts'
import { columnsMessage, reportMessage } from './answers.ts'
import { bytesFor, cellFrom } from './cells.ts'
import { postgresDialect } from './dialect.ts'
import { Watcher } from './watcher.ts'
import { int32, list, message, text, value } from './wire.ts'

const columns = [{ name: 'n', type: 'int4' }]
const ready = message('Z', Buffer.from('I'))
const ASKED = Buffer.concat([
  serialize.password('hunter2'),
  serialize.parse({ name: 'a', text: 'SELECT $1', types: [23] }),
  serialize.bind({ statement: 'a', values: [int32(7)], binary: true }),
  serialize.describe({ type: 'P' }),
  serialize.execute(),
  serialize.sync(),
  serialize.query("ALTER ROLE a PASSWORD 'hunter2'"),
])
const ANSWERED = Buffer.concat([
  message('R', int32(0)),
  ready,
  message('1'),
  message('2'),
  columnsMessage(columns, [1]),
  message('D', list([value(int32(7))])),
  message('C', text('SELECT 1')),
  ready,
  reportMessage('E', { code: '42601', message: 'not "hunter2"' }),
  ready,
])

function watch(asked, answered) {
  const heard = []
  const begin = () => {
    const endings = []
    heard.push(endings)
    return (whole) => endings.push(whole)
  }
  const watcher = new Watcher({ target: 'db:1', tap: { warn() {} } }, { begin }, undefined)
  try {
    for (const chunk of asked) watcher.fromClient(chunk)
    for (const chunk of answered) watcher.fromServer(chunk)
  } catch (error) {
    if (!/message|replication/.test(error.message)) throw error
  }
  watcher.end('closed')
  return heard
}

test('calls are the same however the streams are cut', () => {
  const call = (request, response) => [{ protocol: 'postgres', target: 'db:1', request, response }]
  fc.assert(
    fc.property(chunkings(ASKED), chunkings(ANSWERED), (asked, answered) => {
      expect(watch(asked, answered)).toEqual([
        call({ sql: 'SELECT $1', parameters: ['7'] }, { results: [{ columns, rows: [['7']] }] }),
        call(
          { sql: "ALTER ROLE a PASSWORD '[REDACTED]'" },
          { error: { code: '42601', message: 'not "[REDACTED]"' } },
        ),
      ])
    }),
  )
})

test('in corrupted streams each call still ends once, and fits a file', () => {
  const corrupted = (bytes) =>
    fc.array(fc.tuple(fc.nat(bytes.length - 1), fc.nat(255)), { maxLength: 3 }).map((changes) => {
      const copy = Buffer.from(bytes)
      for (const [at, byte] of changes) copy[at] = byte
      return [copy]
    })
  fc.assert(
    fc.property(corrupted(ASKED), corrupted(ANSWERED), (asked, answered) => {
      for (const endings of watch(asked, answered))
        expect(endings.map((whole) => exchangeSchema.safeParse(whole).error)).toEqual([undefined])
    }),
    { numRuns: 500 },
  )
})

test('any bytes of any type give a cell that can be replayed', () => {
  const types = 'bool int8 float4 numeric uuid jsonb date timestamptz time interval text[] numeric[]'.split(
    ' ',
  )
  const bytes = fc.array(fc.constantFrom(0, 0, 0, 1, 2, 0x7f, 0xff), { maxLength: 40, size: 'max' })
  fc.assert(
    fc.property(fc.constantFrom(...types), bytes, (type, given) => {
      const cell = cellFrom(Buffer.from(given), type)
      expect(bytesFor(cell, { name: 'a', type }, true)).toBeInstanceOf(Buffer)
    }),
    { numRuns: 1000 },
  )
})

test.each([
  ['COPY u (id, "password") TO STDOUT', ['1\thunter2\n', '2\t\\N\n']],
  ['COPY (SELECT f(a, b), u.token FROM u) TO STDOUT (FORMAT csv)', ['"a,""b",hunter2\n', ',hunter2\n']],
  ['COPY u TO STDOUT CSV HEADER', ['secret,b\n', 'hunter2,kept\n']],
])('a file has no secret column of %s', (sql, data) => {
  const response = { results: [{ copy: { direction: 'out', width: 2, data } }] }
  const clean = postgresDialect.withoutSecrets({ protocol: 'postgres', request: { sql }, response })
  expect(clean.response.results[0].copy.data).toEqual(data.map((row) => row.replace('hunter2', '[REDACTED]')))
})
