import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import pg from 'pg'
import { serialize } from 'pg-protocol'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { intercept, servicesFrom } from '../../src/main/outgoing/intercept.ts'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { Framer, LARGEST_MESSAGE } from '../../src/main/outgoing/postgres/wire.ts'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { freePort } from '../support/ports.ts'
import { hasPostgres, postgresProgram, startPostgres } from '../support/postgres.ts'
import { fixture, Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const { parse, bind, execute, sync, flush, query, close, copyData, copyDone } = serialize
const portal = (name = '') => serialize.describe({ type: 'P', name })
const statement = (name = '') => serialize.describe({ type: 'S', name })
const run = (text, values = []) => [parse({ text }), bind({ values }), portal(), execute()]

/** Logs in without a password. `say` gives the answers up to one of the type `until`, as Latin-1. */
async function rawClient(box, port) {
  const socket = connect(port, '127.0.0.1')
  box.defer(() => socket.destroy())
  const [framer, heard] = [new Framer(LARGEST_MESSAGE), []]
  socket.on('data', (chunk) => heard.push(...framer.read(chunk)))
  async function say(messages, until = 'Z') {
    socket.write(Buffer.concat(messages))
    while (!heard.some(({ type }) => type === until)) await once(socket, 'data')
    const answers = heard.splice(0, heard.findIndex(({ type }) => type === until) + 1)
    return answers.map(({ type, body }) => type + body.toString('latin1'))
  }
  const greeting = await say([serialize.startup({ user: 'app', database: 'template1' })])
  return { say, socket, key: Buffer.from(greeting.find((each) => each[0] === 'K').slice(1), 'latin1') }
}

describe.skipIf(!hasPostgres)('PostgreSQL', () => {
  let server, shared
  beforeAll(async () => {
    shared = new Sandbox()
    const rules = ['host template1 app 127.0.0.1/32 trust', 'hostnossl all strict 127.0.0.1/32 reject']
    server = await startPostgres(shared, { rules })
  })
  afterAll(() => shared.close())

  /** Sluice in this process. It records, or with `calls` it replays. */
  async function tapped(box, calls, fallsBack = false) {
    const [port, heard, warnings] = [await freePort(), [], []]
    const book = calls && new Book({ services: [], calls }, [], fallsBack)
    const begin = () => {
      const index = heard.push(undefined) - 1
      return (whole) => (heard[index] = whole)
    }
    const tap = {
      ...(book ? { mocks: book } : { witness: { begin } }),
      warn: (words) => warnings.push(words),
    }
    const interception = await intercept(tap, {
      home: box.home,
      env: {},
      services: servicesFrom([server.tcp(port)]),
    })
    box.defer(() => interception.close())
    return { port, heard, warnings, book }
  }

  const TYPED = `SELECT true, -32768::int2, 9007199254740993, 0.1::float4, 1e20::float8, 'NaN'::float8, -0.00012340,
    10000::numeric, 'é'::varchar(3), '\\x00ff'::bytea, '{"a": [1]}'::jsonb, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid,
    '1999-12-31'::date, 'infinity'::timestamp, '1969-07-20 20:17:40.5+02'::timestamptz, '23:59:01'::time,
    '-14 mons 3 days -00:00:01.25'::interval, '{{1,NULL},{3,4}}'::int[], ARRAY['', 'a "b"', 'NULL'], '{}'::date[]`

  /** Every corner of the extended protocol, and all that the client heard. */
  async function converse(box, port) {
    const { say } = await rawClient(box, port)
    const script = [
      [[parse({ name: 'typed', text: TYPED }), statement('typed'), sync()]],
      [[bind({ statement: 'typed' }), execute(), sync()]],
      [[bind({ statement: 'typed', binary: true }), portal(), execute(), sync()]],
      [[parse({ name: 'echo', text: 'SELECT $1::int4, point(1, 2)' }), statement('echo'), flush()], 'T'],
      [[bind({ statement: 'echo', values: [Buffer.from([0, 0, 1, 0])], binary: true }), execute(), sync()]],
      [[parse({ text: 'SELECT nothing' }), sync()]],
      [[...run('SELECT 1'), ...run('SELECT $1::int', ['x']), ...run("SELECT 'skipped'"), flush()], 'E'],
      [[...run("SELECT 'skipped too'"), sync(), ...run("SELECT 'skipped'"), sync()]],
      [[]],
      [[query('BEGIN; CREATE TEMP TABLE t (a int, token text); DECLARE c CURSOR FOR SELECT 5 AS five')]],
      [
        [
          portal('c'),
          parse({ text: 'SELECT generate_series(1, 5)' }),
          bind({ portal: 'p' }),
          bind({ portal: 'q' }),
          sync(),
        ],
      ],
      [[execute({ portal: 'p', rows: 2 }), execute({ portal: 'q', rows: 1 }), sync()]],
      [
        [
          execute({ portal: 'p', rows: 9 }),
          close({ type: 'P', name: 'q' }),
          close({ type: 'S', name: 'echo' }),
          sync(),
        ],
      ],
      [[parse({ text: 'COPY t FROM STDIN' }), bind(), execute(), sync()], 'G'],
      [[copyData(Buffer.from('1\ta\n2\tb\n')), copyDone(), sync()]],
      [[query('COPY t TO STDOUT')]],
      [[query('COPY t FROM STDIN')], 'G'],
      [[serialize.copyFail('changed my mind')]],
      [[query('ROLLBACK')]],
      [[query("SET TimeZone = 'Asia/Tokyo'")]],
      [[...run(''), sync()]],
    ]
    const heard = []
    for (const [messages, until] of script) heard.push(await say(messages, until))
    // Only a real server says where a copy stopped.
    return heard.map((answers) => answers.map((each) => each.replace(/^E.*(changed my mind).*/s, '$1')))
  }

  test('the extended protocol gives the same bytes direct, recorded, replayed and fallen back', async ({
    box,
  }) => {
    const direct = await converse(box, server.port)
    const recording = await tapped(box)
    expect(await converse(box, recording.port)).toEqual(direct)
    const calls = recording.heard
    const [, asText, asBinary, , echo] = calls.map(({ response }) => response.results?.[0])
    expect(asBinary).toEqual(asText)
    expect(calls[4].request.parameters).toEqual(['256'])
    expect(echo.columns[1]).toEqual({ name: 'point', type: 'point', binary: true })
    expect(calls.filter(({ request }) => request.sql.includes('skipped'))).toHaveLength(1)

    const replay = await tapped(box, calls)
    expect(await converse(box, replay.port)).toEqual(direct)
    expect([replay.book.replayed, replay.book.missed]).toEqual([calls.length, 0])
    const fallen = await tapped(box, [], true)
    expect(await converse(box, fallen.port)).toEqual(direct)
    expect([recording.warnings, replay.warnings, fallen.warnings].flat()).toEqual([])
  })

  test('a replayed error undoes what a miss wrote in its transaction', async ({ box }) => {
    const entry = (sql, response) => ({ protocol: 'postgres', target: '', request: { sql }, response })
    const calls = [
      entry('BEGIN', {}),
      entry('COMMIT', {}),
      entry('SET a.b = 1', {}),
      entry('fail', { error: { code: '23505', message: 'no' } }),
    ]
    const { say } = await rawClient(box, (await tapped(box, calls, true)).port)
    await say([query('CREATE TEMP TABLE kept (n int)')])
    for (const sql of ['BEGIN', 'INSERT INTO kept VALUES (1)', 'fail', 'COMMIT']) await say([query(sql)])
    await say([...run('INSERT INTO kept VALUES (2)'), ...run('SET a.b = 1'), ...run('fail'), sync()])
    for (const sql of ['BEGIN', 'INSERT INTO kept VALUES (4)', 'COMMIT']) await say([query(sql)])
    expect((await say([query("SELECT 'sum ' || sum(n) FROM kept")])).join()).toMatch(/sum 4,.*ZI$/)
  })

  test('a short entry is enough, and a faulty one or a garbled message is named', async ({ box }) => {
    const entry = (sql, type, row) => ({
      protocol: 'postgres',
      target: '',
      request: { sql, parameters: ['1'] },
      response: { results: [{ columns: [{ name: 'a', type }], rows: [row] }] },
    })
    const calls = [
      entry('good $1', undefined, ['x']),
      entry('odd $1', 'int4', ['x']),
      entry('wide $1', 'text', ['x', 'y']),
    ]
    const { port, book } = await tapped(box, calls)
    const { say } = await rawClient(box, port)
    const ask = async (text) =>
      (
        await say([parse({ text }), statement(), bind({ values: ['1'], binary: true }), execute(), sync()])
      ).join()
    expect(await ask('odd $1')).toContain(
      'odd $1 [1] cannot be replayed: a value of "a" is not of the type int4',
    )
    expect(await ask('wide $1')).toContain('one value for each column')
    expect(await ask('good $1')).toMatch(/^1,t.*,T.*,2,D.*x,CSELECT 1.,ZI$/s)
    expect(book).toMatchObject({ replayed: 1, missed: 2 })
    const garbled = [Buffer.from('!\0\0\0\u0004')]
    expect(String(await say(garbled, 'E'))).toContain('no valid type or length')

    const recording = await tapped(box)
    const real = await rawClient(box, recording.port)
    expect(String(await real.say(garbled, 'E'))).toContain('invalid frontend message type')
    expect(recording.warnings).toEqual([expect.stringContaining('passed on but not recorded')])
  })

  test('a query can be cancelled, and notifications pass, recorded or fallen back', async ({ box }) => {
    const other = await rawClient(box, server.port)
    const sleeping = query("SELECT 'asleep' FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
    for (const { port } of [await tapped(box), await tapped(box, [], true)]) {
      const { say, key } = await rawClient(box, port)
      const answer = say([query('SELECT pg_sleep(100)')])
      await expect.poll(async () => String(await other.say([sleeping]))).toContain('asleep')
      connect(port, '127.0.0.1')
        .resume()
        .write(serialize.cancel(key.readInt32BE(), key.readInt32BE(4)))
      expect(String(await answer)).toContain('C57014')
      await say([query('LISTEN news')])
      await other.say([query("NOTIFY news, 'later'")])
      expect(String(await say([], 'A'))).toContain('later')
    }
    const leaving = await rawClient(box, (await tapped(box)).port)
    leaving.socket.end(query("SELECT 'last', pg_sleep(0.05)"))
    expect(String(await once(leaving.socket, 'data'))).toContain('last')
  })

  test('whoever insists on TLS is named, and what is too large passes but is not replayed', async ({
    box,
  }) => {
    const { port, warnings, heard } = await tapped(box)
    const logIn = (options) =>
      new pg.Client({ host: '127.0.0.1', port, user: 'strict', ...options }).connect()
    await expect(logIn({ ssl: true })).rejects.toThrow('does not support SSL')
    await expect.poll(() => warnings).toEqual([expect.stringContaining('sslmode=disable')])
    await expect(logIn()).rejects.toThrow('pg_hba.conf rejects')
    expect(warnings[1]).toContain('refused a login without TLS')

    const large = query("SELECT repeat('x', 9000000) FROM generate_series(1, 2)")
    const answers = await (await rawClient(box, port)).say([large])
    expect(answers.map(({ length }) => length).slice(1, 3)).toEqual([9_000_007, 9_000_007])
    expect(heard[0].response.results[0].cutFromRows).toBe(2)
    const replay = await tapped(box, heard)
    expect(String(await (await rawClient(box, replay.port)).say([large]))).toContain('too large to record')
    expect(replay.book).toMatchObject({ replayed: 0, missed: 1 })
  })

  test('pg and psql print the same with the server stopped, and a miss fails or falls back', async ({
    box,
  }) => {
    const port = await freePort()
    const program = (...rest) => fixture('outgoing/postgres-client.js', server.url(port), ...rest)
    const recorded = await mockRecord(box, program(), ['--tcp', server.tcp(port)])
    expect(recorded, recorded.stderr).toMatchObject({ code: 0, appExitCode: 0, protocols: ['postgres'] })
    expect(recorded.printed).toContain('{"id":"1152921504606846976","name":""}')
    expect(recorded.text).toContain('"1", Ada, "[REDACTED]", null')
    expect(recorded.text).not.toMatch(/hunter2|SCRAM/)
    const file = recorded.mockFilePath

    const script = join(box.folder, 'script.sql')
    writeFileSync(
      script,
      '\\d users\nCOPY users (id, password) TO STDOUT \\g copied\nSELEC;\nSELECT random();\n',
    )
    const psql = existsSync(postgresProgram('psql')) && [
      postgresProgram('psql'),
      '-Xf',
      script,
      server.url(port),
    ]
    const byPsql = psql && (await mockRecord(box, psql, ['--tcp', server.tcp(port)]))

    const fallen = await mockTest(box, file, program('changed'), ['--fallback-on-miss'])
    expect(fallen, fallen.stderr).toMatchObject({ code: 0, mocksReplayed: 4, mocksMissed: 3 })
    // The insert was real, and so was its rollback, which the file answered.
    expect(fallen.printed).toMatch(/Zoë.*"INSERT",1,\[\{"name":"undone".*"SELECT",0,\[\].*as app.*Ada/s)

    await server.stop()
    const replayed = await mockTest(box, file, program())
    expect(replayed).toMatchObject({ code: 0, mocksReplayed: recorded.mockCount, printed: recorded.printed })
    for (const flags of [[], ['--fallback-on-miss']]) {
      const missed = await mockTest(box, file, program('changed'), flags)
      expect(missed).toMatchObject({ success: false, appExitCode: 0, mocksReplayed: 4, mocksMissed: 3 })
      expect(missed.printed).toMatch(/Zoë.*no entry for INSERT.*Ada.*"IITEIIII"/s)
      expect(/not sent on.*cannot be reached \(ECONNREFUSED\)/.test(missed.printed)).toBe(flags.length > 0)
      expect(missed.misses[1].nearest.call).toBe('SELECT id, name FROM users WHERE id = $1 [1]')
    }
    if (!byPsql) return
    expect(byPsql.printed).toContain('users_pkey')
    expect(byPsql.text).not.toContain('hunter2')
    expect(await mockTest(box, byPsql.mockFilePath, psql)).toMatchObject({ code: 0, printed: byPsql.printed })
  })
})
