import { connect } from 'node:net'
import fc from 'fast-check'
import mysql from 'mysql2/promise'
import { expect, onTestFinished, test } from 'vitest'
import { chunkings } from '../../../../e2e/support/chunks.ts'
import { execute, login, prepare } from '../../../../e2e/support/mysql-wire.ts'
import { freePort } from '../../../../e2e/support/ports.ts'
import { withoutSecrets } from '../dialects.ts'
import { Book } from '../mocks/book.ts'
import { listenForDatabase } from '../tcp.ts'
import { preparedPayloads, responsePayloads } from './answers.ts'
import { CAN, COMMAND } from './codes.ts'
import { fieldFrom, TYPE } from './columns.ts'
import { errorPayload, okPayload } from './endings.ts'
import { greetingFrom, PROTOCOL_VERSION } from './handshake.ts'
import { GreetingFilter } from './relay.ts'
import { serveMysql } from './serve.ts'
import { sharedOf } from './sql-text.ts'
import { readRow, rowPayload } from './values.ts'
import { Watcher } from './watcher.ts'
import { bytesOf, counted, framed, Framer, int, joined, LARGEST_PART, textOf } from './wire.ts'

const terms = { can: CAN.queryAttributes | CAN.omitEof, mariadbCan: 0, collation: 45 }
const entry = (request, response) => ({ protocol: 'mysql', target: 'db:1', request, response })
const columns = [
  { name: 'n', type: 'bigint', flags: 'unsigned' },
  { name: 'at', type: 'datetime' },
]
const results = [
  { columns, rows: [['18446744073709551615', null]] },
  { affectedRows: 2, warnings: 1 },
]
const CALLS = [
  entry({ sql: 'CALL a()', database: 'shop', attributes: { token: 't' } }, { results }),
  entry({ sql: 'CALL b(?)', parameters: ['-1'], database: 'shop', attributes: { trace: 'u' } }, { results }),
]
const { tinyint, varbinary } = TYPE
/** As MySQL has it, with a full login by caching_sha2_password. */
const TALK = [
  ['server', framed([greetingFrom({}, 1)], 0)],
  ['client', framed([login('app', terms)], 1)],
  ['server', framed([joined(1, 4)], 2)],
  ['client', framed([joined(COMMAND.query, 0, 1, 'hunter2')], 3)],
  ['server', framed([okPayload({}, terms)], 4)],
  [
    'client',
    framed([joined(COMMAND.query, 1, 1, 0, 1, varbinary, 0, counted('token'), counted('t'), 'CALL a()')], 0),
  ],
  ['server', framed(responsePayloads(CALLS[0], terms, false), 1)],
  ['client', framed([prepare('CALL b(?)')], 0)],
  [
    'client',
    framed([execute(2, 0, 1, tinyint, 0, 0, varbinary, 0, counted('trace'), 0xff, counted('u'))], 0),
  ],
  ['server', framed(preparedPayloads({ id: 9, parameterCount: 1, fields: [] }, {}, terms), 1)],
  ['server', framed(responsePayloads(CALLS[1], terms, true), 1)],
]

function watch(turns, closer = 'server') {
  const [begun, calls, warnings] = [[], [], []]
  const witness = { begin: (call) => begun.push(call) && ((whole) => calls.push(whole)) }
  const watcher = new Watcher({ target: 'db:1', tap: { witness, warn: (words) => warnings.push(words) } })
  for (const [side, chunks] of turns) for (const chunk of [chunks].flat()) watcher.see(side, chunk)
  watcher.closed(closer)
  return { begun, calls, warnings }
}

test('a conversation is read the same however it is split', () => {
  const splits = fc.tuple(...TALK.map(([side, bytes]) => chunkings(bytes).map((chunks) => [side, chunks])))
  fc.assert(
    fc.property(splits, (turns) => {
      const { calls, warnings } = watch(turns)
      expect([calls, warnings]).toEqual([CALLS, []])
    }),
  )
  expect(CALLS.map((call) => withoutSecrets(call).request.attributes)).toEqual([
    { token: '[REDACTED]' },
    { trace: 'u' },
  ])
})

const flips = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 })
function corrupted(talk, changes) {
  const turns = talk.map(([side, bytes]) => [side, Buffer.from(bytes)])
  for (const [turn, at, byte] of changes) {
    const [, bytes] = turns[turn % turns.length]
    bytes[at % bytes.length] = byte
  }
  return turns
}

test('every call of a corrupt or broken conversation ends once', () => {
  fc.assert(
    fc.property(flips, fc.nat(TALK.length), (changes, length) => {
      const { begun, calls } = watch(corrupted(TALK, changes).slice(0, TALK.length - (length % 3)))
      expect(calls.map(({ request }) => request)).toEqual(begun.map(({ request }) => request))
      expect(calls.every(({ response, failure }) => response ?? failure)).toBe(true)
    }),
    { numRuns: 1000 },
  )
  expect(watch(TALK.slice(0, -1)).calls[1].failure).toBe('The server closed the connection.')
})

test('a login that cannot go on without TLS is explained', () => {
  const refusal = framed([errorPayload({ code: '3159', message: 'Insecure transport is prohibited' })], 2)
  expect(watch([...TALK.slice(0, 2), ['server', refusal]]).warnings).toEqual([
    expect.stringContaining('db:1 insists on TLS'),
  ])
  expect(watch(TALK.slice(0, 3), 'client').warnings).toEqual([expect.stringContaining('public key')])
})

test('only TLS and compression leave the greeting, and other bytes are not held', () => {
  const plain = TALK[0][1]
  const offered = Buffer.from(plain)
  const flagsAt = plain.indexOf(0, 5) + 14
  offered[flagsAt] |= CAN.compress
  offered[flagsAt + 1] |= CAN.tls >> 8
  offered[flagsAt + 6] |= CAN.zstd >> 24
  fc.assert(
    fc.property(chunkings(joined(offered, offered)), (chunks) => {
      const filter = new GreetingFilter(() => {})
      expect(joined(...chunks.map((chunk) => filter.pass(chunk)))).toEqual(joined(plain, offered))
    }),
  )
  expect(new GreetingFilter(() => {}).pass(Buffer.from('SS')).toString()).toBe('SS')
})

test('a packet that just fills a part is followed by an empty one', () => {
  const bytes = framed([Buffer.alloc(LARGEST_PART), joined(7)], 255)
  expect(bytes.subarray(-9)).toEqual(joined(0, 0, 0, 0, 1, 0, 0, 1, 7))
  expect(new Framer(2).push(bytes)).toEqual([
    { payload: joined(0, 0), size: LARGEST_PART, sequence: 255 },
    { payload: joined(7), size: 1, sequence: 1 },
  ])
})

test('numbers and bytes come back from their text exactly', () => {
  const widths = { tinyint: 1, year: 2, mediumint: 4, bigint: 8, float: 4, double: 8, blob: 0 }
  const cases = [fc.constantFrom(...Object.entries(widths)), fc.uint8Array({ minLength: 8 }), fc.boolean()]
  fc.assert(
    fc.property(...cases, ([type, width], random, isUnsigned) => {
      const bytes = Buffer.from(random)
      const fields = [fieldFrom({ name: 'a', type, flags: isUnsigned ? 'unsigned' : '' }, terms)]
      const payload = joined(0, 0, width ? bytes.subarray(0, width) : counted(bytes))
      const row = readRow(payload, fields, true)
      fc.pre(row[0] !== 'NaN')
      expect(rowPayload(row, fields, true)).toEqual(payload)
      expect(bytesOf(textOf(bytes))).toEqual(bytes)
    }),
    { numRuns: 1000 },
  )
})

test('only what stays within a session is run beside its entry', () => {
  const within = [
    'BEGIN',
    "/* c */ SET NAMES 'global'; USE `a;b`;",
    "SET sql_mode = CONCAT(@@sql_mode, ',A')",
  ]
  const beyond = [
    'SET GLOBAL a = 1',
    'SET @@global.a = 1',
    'BEGIN; DELETE FROM t',
    'SET @a = purge()',
    'settle',
  ]
  expect([...within, ...beyond].filter((sql) => sharedOf(sql, {}).isWhole)).toEqual(within)
  const error = { code: '1', message: '' }
  const parts = [
    sharedOf('BEGIN; DELETE FROM t; ROLLBACK', {}),
    sharedOf('BEGIN; DELETE FROM t; COMMIT', { results: [{}], error }),
    sharedOf('COMMIT', { error }),
    sharedOf('ROLLBACK TO a', { error }),
    sharedOf('CREATE PROCEDURE p() BEGIN DO 1; COMMIT; END', {}),
    sharedOf('BEGIN NOT ATOMIC DO 1; COMMIT; END', {}),
  ]
  expect(parts.map(({ statements }) => statements.join())).toEqual([
    'BEGIN,ROLLBACK',
    'BEGIN',
    'ROLLBACK',
    '',
    '',
    '',
  ])
})

async function standingIn(calls) {
  const service = { protocol: 'mysql', listenPort: await freePort(), host: 'db', port: 1 }
  const warnings = []
  const mocks = new Book({ services: [], calls }, [], false)
  onTestFinished(
    await listenForDatabase(service, serveMysql, { mocks, warn: (words) => warnings.push(words) }),
  )
  return { port: service.listenPort, warnings, mocks }
}

test('entries written by hand need few fields, and a wrong one says what is wrong', async () => {
  const table = (sql, column, ...rows) =>
    entry({ sql }, { results: [{ columns: [{ name: 'a', ...column }], rows }] })
  const { port, mocks } = await standingIn([
    table('good', {}, ['ż'], [null]),
    table('type', { type: 'words' }),
    table('flag', { flags: 'big' }),
    table('width', {}, ['1', '2']),
    table('range', { type: 'tinyint' }, ['128']),
    entry({ sql: 'code' }, { error: { code: 'ER_NO', message: 'no' } }),
    { ...entry({ sql: 'lost' }), failure: 'The server closed the connection.' },
  ])
  const db = await mysql.createConnection({ host: '127.0.0.1', port, user: 'any', password: 'thing' })
  const problems = {
    type: '"words" is not a type',
    flag: '"big" is not a flag',
    width: 'a row has 2 values',
    range: 'does not fit the type of the column "a"',
    code: 'needs a number as its code',
  }
  for (const [sql, words] of Object.entries(problems)) await expect(db.execute(sql)).rejects.toThrow(words)
  expect(mocks).toMatchObject({ replayed: 0, missed: 5 })
  await db.changeUser({ user: 'other', password: 'thing' })
  for (const how of ['query', 'execute'])
    expect((await db[how]('good'))[0]).toEqual([{ a: 'ż' }, { a: null }])
  await expect(db.query('lost')).rejects.toThrow('Connection lost')
})

test('a mock outlives corrupt clients, and tells one that starts TLS', async () => {
  const { port, warnings } = await standingIn(CALLS)
  const send = async (bytes) => joined(...(await connect(port, '127.0.0.1').end(bytes).toArray()))
  const said = TALK.filter(([side], index) => side === 'client' && index !== 3)
  const bytesOfAll = (turns) => joined(...turns.map(([, bytes]) => bytes))
  await fc.assert(
    fc.asyncProperty(flips, async (changes) => {
      expect((await send(bytesOfAll(corrupted(said, changes))))[4]).toBe(PROTOCOL_VERSION)
    }),
  )
  expect(warnings.join('\n')).not.toMatch(/out of range|undefined|Invalid/)
  expect((await send(bytesOfAll(said))).includes(Buffer.alloc(8, 0xff))).toBe(true)
  expect(String(await send(framed([joined(int(CAN.tls, 4), Buffer.alloc(28))], 1)))).toContain(
    'insists on TLS',
  )
})
