// The parsers of what a server says to its own services: as they record, and as they answer from a mock.
import assert from 'node:assert/strict'
import { gzipSync } from 'node:zlib'
import { serialize } from 'pg-protocol'
import { keyOf, withoutSecrets } from '../../src/main/outgoing/dialects.ts'
import { framed as grpcFrame, Keeper } from '../../src/main/outgoing/http/content.ts'
import { messageWithoutSecrets } from '../../src/main/outgoing/http/protobuf.ts'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { preparedPayloads, responsePayloads } from '../../src/main/outgoing/mysql/answers.ts'
import { okPayload } from '../../src/main/outgoing/mysql/endings.ts'
import { greetingFrom } from '../../src/main/outgoing/mysql/handshake.ts'
import { serveMysql } from '../../src/main/outgoing/mysql/serve.ts'
import { sharedOf } from '../../src/main/outgoing/mysql/sql-text.ts'
import { framed, joined } from '../../src/main/outgoing/mysql/wire.ts'
import { columnsMessage, reportMessage } from '../../src/main/outgoing/postgres/answers.ts'
import { bytesFor, cellFrom } from '../../src/main/outgoing/postgres/cells.ts'
import { servePostgres } from '../../src/main/outgoing/postgres/server.ts'
import { int32, list, message, text, value } from '../../src/main/outgoing/postgres/wire.ts'
import { serveRedis } from '../../src/main/outgoing/redis/line.ts'
import { messageOf } from '../../src/shared/errors.ts'
import { exchangeSchema } from '../../src/shared/outgoing/exchange.ts'
import { labelOf } from '../../src/shared/outgoing/labels.ts'
import { fieldsIn } from '../../src/shared/outgoing/protobuf.ts'
import { execute, login, prepare, query } from '../support/mysql-wire.ts'
import { bytesOf, isPlainError, refusalOf, textOf } from './input.ts'
import { socketPair } from './socket-pair.ts'

const TARGET = 'localhost:1'

function examineCall(call) {
  assert.equal(exchangeSchema.safeParse(call).error?.message, undefined)
  labelOf(withoutSecrets(call))
  keyOf(call)
}

/** With `entries` Sluice answers the client itself, and the server's parts are left out. */
const database = (protocol, serve, talk, entries) => ({
  samples: [talk.filter(({ side }) => !entries || side === 'client')],
  isBinary: true,
  async read(parts) {
    const [ends, words, calls] = [{ client: socketPair(), server: socketPair() }, [], []]
    const tap = {
      warn: (warning) => words.push(warning),
      witness: { begin: () => (whole) => calls.push(whole) },
      mocks: entries && new Book({ services: [], calls: entries }, [], false),
    }
    const service = { protocol, listenPort: 2, host: 'localhost', port: 1 }
    const line = {
      client: ends.client.near,
      service,
      target: TARGET,
      tap,
      connect: async () => ends.server.near,
    }
    const served = Promise.resolve(serve(line)).then(
      () => {},
      (error) => error,
    )
    for (const [index, { side = 'client', bytes }] of parts.entries()) {
      ends[side].far.write(bytes)
      if (side !== parts[index + 1]?.side) await ends[side].settle()
    }
    for (const { far, near, settle } of Object.values(ends)) {
      far.end()
      await settle()
      near.destroy()
    }
    const error = await served
    if (error && !isPlainError(error)) throw error
    calls.forEach(examineCall)
    const { replayed = 0, misses = new Map() } = tap.mocks ?? {}
    const reasons = [...misses.values()].flatMap(({ reason }) => reason ?? [])
    return words.concat(error ? messageOf(error) : [], reasons, calls.length + replayed > 0 ? [] : 'No call.')
  },
})

const entry = (protocol, request, response) => ({ protocol, target: TARGET, request, response })

/** The letter stays with the body, so that damage reaches it too. */
const postgresPart = (side, whole) => ({
  side,
  bytes: Buffer.concat([whole.subarray(0, 1), whole.subarray(5)]),
  frame: (bytes) => message(bytes.subarray(0, 1), bytes.subarray(1)),
})
const CELLS = { int4: '7', numeric: '-1.50', 'text[]': '{{a,NULL}}', timestamptz: '2026-01-02 03:04:05+00' }
const VALUES = {
  ...CELLS,
  float4: '1.5',
  bytea: '\\x00ff',
  date: '2026-01-02',
  interval: '1 year 2 days 03:04:05',
  'numeric[]': '{1,2}',
}
const POSTGRES_COLUMNS = Object.keys(CELLS).map((type) => ({ name: type, type }))
const READY = message('Z', Buffer.from('I'))
export const POSTGRES_LOGIN = [
  { side: 'client', bytes: serialize.startup({ user: 'app', database: 'shop' }) },
  ...[message('R', int32(0)), message('S', text('a'), text('b')), READY].map((each) =>
    postgresPart('server', each),
  ),
]
const POSTGRES = [
  ...POSTGRES_LOGIN,
  ...[
    serialize.parse({ name: 'a', text: 'SELECT $1', types: [23] }),
    serialize.describe({ type: 'S', name: 'a' }),
    serialize.bind({ statement: 'a', values: [int32(7)], binary: true }),
    serialize.execute(),
    serialize.close({ type: 'S', name: 'a' }),
    serialize.sync(),
    serialize.query("ALTER ROLE a PASSWORD 'hunter2'"),
  ].map((each) => postgresPart('client', each)),
  ...[
    message('1'),
    message('t', list([int32(23)])),
    columnsMessage(POSTGRES_COLUMNS, []),
    message('2'),
    message('D', list(POSTGRES_COLUMNS.map((column) => value(bytesFor(CELLS[column.type], column, true))))),
    message('C', text('SELECT 1')),
    message('3'),
    READY,
    reportMessage('E', { code: '42601', message: 'not "hunter2"' }),
    READY,
  ].map((each) => postgresPart('server', each)),
]
const POSTGRES_ENTRY = entry(
  'postgres',
  { sql: 'SELECT $1', parameters: ['7'], database: 'shop' },
  { results: [{ columns: POSTGRES_COLUMNS, rows: [Object.values(CELLS)] }] },
)

const TERMS = { can: 0, mariadbCan: 0, collation: 45 }
const mysqlParts = (side, first, payloads) =>
  payloads.map((bytes, index) => ({ side, bytes, frame: (each) => framed([each], first + index) }))
const MYSQL_ROW = {
  bigint: '-1',
  datetime: '2026-01-02 03:04:05',
  time: '01:02:03',
  double: '1.5',
  text: 'a',
}
const MYSQL_RESULT = {
  columns: Object.keys(MYSQL_ROW).map((type) => ({ name: type, type })),
  rows: [Object.values(MYSQL_ROW)],
}
const MYSQL_ENTRIES = [{ sql: 'CALL a()' }, { sql: 'CALL b(?)', parameters: ['-1'] }].map((request) =>
  entry('mysql', { ...request, database: 'shop' }, { results: [MYSQL_RESULT, { affectedRows: 2 }] }),
)
export const MYSQL_OK = okPayload({}, TERMS)
export const MYSQL_LOGIN = [
  ...mysqlParts('server', 0, [greetingFrom({}, 1)]),
  ...mysqlParts('client', 1, [login('app')]),
  ...mysqlParts('server', 2, [MYSQL_OK]),
]
const MYSQL = [
  ...MYSQL_LOGIN,
  ...mysqlParts('client', 0, [query('CALL a()')]),
  ...mysqlParts('server', 1, responsePayloads(MYSQL_ENTRIES[0], TERMS, false)),
  ...mysqlParts('client', 0, [prepare('CALL b(?)')]),
  ...mysqlParts('server', 1, preparedPayloads({ id: 9, parameterCount: 1, fields: [] }, {}, TERMS)),
  ...mysqlParts('client', 0, [execute(0, 1, 1, 0, 0xff)]),
  ...mysqlParts('server', 1, responsePayloads(MYSQL_ENTRIES[1], TERMS, true)),
]

const REDIS = [
  ['HELLO 3 AUTH "a b" \'c\'\r\n', '%1\r\n$7\r\nversion\r\n$1\r\n7\r\n'],
  ['*2\r\n$3\r\nGET\r\n$1\r\na\r\n', '|1\r\n+a\r\n#t\r\n~4\r\n,1.5\r\n(1\r\n=5\r\ntxt:a\r\n_\r\n'],
  ['MULTI\r\nINCR a\r\nEXEC\r\n', '+OK\r\n+QUEUED\r\n*1\r\n-ERR no\r\n'],
  [
    'SUBSCRIBE a\r\n',
    '>3\r\n$9\r\nsubscribe\r\n$1\r\na\r\n:1\r\n>3\r\n$7\r\nmessage\r\n$1\r\na\r\n$1\r\nb\r\n',
  ],
].flatMap((turn) => ['client', 'server'].map((side, index) => ({ side, bytes: Buffer.from(turn[index]) })))
const REDIS_ENTRY = entry('redis', { command: ['GET', 'a'] }, { reply: { map: { a: [1, null] } } })

const PROTOBUF = joined(0x08, 0x96, 1, 0x12, 14, 0x0a, 12, 'token=abc123', 0x1d, 0, 0, 0x80, 0x3f)

export const OUTGOING_TARGETS = {
  'PostgreSQL, recorded': database('postgres', servePostgres, POSTGRES),
  'PostgreSQL, mocked': database('postgres', servePostgres, POSTGRES, [POSTGRES_ENTRY]),
  'PostgreSQL values': {
    samples: Object.entries(VALUES).map(([type, cell]) => [cell, bytesFor(cell, { type }, true)]),
    isBinary: true,
    read(parts) {
      for (const { bytes } of parts)
        for (const type of Object.keys(VALUES)) {
          const column = { name: 'a', type }
          bytesFor(cellFrom(bytes, type), column, true)
          refusalOf(() => bytesFor(String(bytes), column, true), isPlainError)
        }
    },
  },
  'MySQL, recorded': database('mysql', serveMysql, MYSQL),
  'MySQL, mocked': database('mysql', serveMysql, MYSQL, MYSQL_ENTRIES),
  'Redis, recorded': database('redis', serveRedis, REDIS),
  'Redis, mocked': database('redis', serveRedis, REDIS, [REDIS_ENTRY]),
  SQL: {
    samples: [
      "SET a = 1; INSERT INTO t (id, `password`) VALUES ($1, E'a\\'b'), (?, $x$ c $x$) /* d */ -- e\n; ALTER USER u IDENTIFIED BY 'f'",
    ],
    read(parts) {
      for (const protocol of ['postgres', 'mysql'])
        examineCall(entry(protocol, { sql: textOf(parts), parameters: ['p'] }))
      sharedOf(textOf(parts), {})
    },
  },
  'gRPC and protobuf': {
    samples: [
      [
        { bytes: PROTOBUF, frame: grpcFrame },
        { bytes: gzipSync(PROTOBUF), frame: (bytes) => grpcFrame(bytes).fill(1, 0, 1) },
      ],
    ],
    isBinary: true,
    read(parts) {
      const keeper = new Keeper([['grpc-encoding', 'gzip']], true)
      for (const { bytes } of parts) keeper.add(bytes)
      examineCall(entry('grpc', { method: 'POST', url: 'http://localhost/a.B/C', ...keeper.content() }))
      for (const each of keeper.messages) {
        assert.equal(messageWithoutSecrets(each).length, each.length)
        fieldsIn(each)
      }
      return keeper.isCut ? 'cut' : undefined
    },
  },
  'HTTP bodies': {
    samples: [
      ['application/x-www-form-urlencoded', 'a=%C5%BC&password=b+c'],
      ['application/json', '{"client_secret":"abc","n":[1.0]}'],
      [
        'multipart/form-data; boundary=b',
        '--b\r\ncontent-disposition: form-data; name="token"\r\n\r\nabc\r\n--b--\r\n',
      ],
    ],
    read: ([type, ...parts]) =>
      ['identity', 'gzip', 'br'].flatMap((encoding) => {
        const keeper = new Keeper([['content-encoding', encoding]], false)
        keeper.add(encoding === 'gzip' ? gzipSync(bytesOf(parts)) : bytesOf(parts))
        const request = {
          method: 'POST',
          url: `http://localhost/?${textOf(parts).slice(0, 100)}`,
          ...keeper.content(),
        }
        examineCall(entry('http', { ...request, headers: { 'content-type': String(type.bytes) } }))
        return request.cutFromBytes ? 'cut' : []
      }),
  },
}
