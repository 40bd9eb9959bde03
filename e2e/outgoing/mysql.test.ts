import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { generateCACertificate } from 'mockttp'
import mysql from 'mysql2/promise'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { outgoingMockText, parseOutgoingMock } from '../../src/main/outgoing/mocks/file.ts'
import { CAN, COMMAND, MARIADB_CAN } from '../../src/main/outgoing/mysql/codes.ts'
import { TYPE } from '../../src/main/outgoing/mysql/columns.ts'
import { serveMysql } from '../../src/main/outgoing/mysql/serve.ts'
import { counted, int, joined } from '../../src/main/outgoing/mysql/wire.ts'
import { listenForDatabase } from '../../src/main/outgoing/tcp.ts'
import {
  about,
  converse,
  execute,
  fetchRows,
  isPrepared,
  login,
  openCursor,
  prepare,
  query,
} from '../support/mysql-wire.ts'
import { hasMariadb, mariadbProgram, startMariadb } from '../support/mysql.ts'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { freePort } from '../support/ports.ts'
import { fixture, Sandbox } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

describe.skipIf(!hasMariadb)('MariaDB', () => {
  let shared, server
  beforeAll(async () => {
    shared = new Sandbox()
    const { key, cert } = await generateCACertificate()
    const pem = join(shared.folder, 'server.pem')
    writeFileSync(pem, `${key}\n${cert}`)
    server = await startMariadb(shared, {
      flags: [`--ssl-cert=${pem}`, `--ssl-key=${pem}`, '--max-allowed-packet=64M'],
      setup: [
        'CREATE USER open, strict REQUIRE SSL',
        'ALTER USER open REQUIRE NONE',
        'GRANT ALL ON shop.* TO open',
        'CREATE TABLE shop.sink (n INT, t TEXT)',
      ],
    })
  })
  afterAll(() => shared.close())

  /** A port in this process, with a witness or with `mocks`. */
  async function tapped(box, mocks) {
    const service = { protocol: 'mysql', listenPort: await freePort(), host: '127.0.0.1', port: server.port }
    const [calls, warnings, facts] = [[], [], {}]
    const witness = {
      begin() {
        const index = calls.push(undefined) - 1
        return (whole) => (calls[index] = whole)
      },
      learn: (_, learnt) => Object.assign(facts, learnt),
    }
    const tap = { warn: (message) => warnings.push(message), ...(mocks ? { mocks } : { witness }) }
    box.defer(await listenForDatabase(service, serveMysql, tap))
    /** By way of a file's text. */
    const book = (fallsBack = false, chosen = calls) => {
      const { mock, lines } = parseOutgoingMock(
        outgoingMockText({ services: [{ ...service, facts }], calls: chosen }),
      )
      return new Book(mock, lines, fallsBack)
    }
    return { port: service.listenPort, calls, warnings, book }
  }

  const { varbinary, blob, bigint, time } = TYPE
  const COMMANDS = [
    query("SELECT 1 AS a; SET NAMES latin1; SELECT 'x' AS `\u00e9`; SET NAMES utf8mb4; SELECT nothing"),
    query('SELECT IF(seq < 3, seq, (SELECT 1 UNION SELECT 2)) AS n FROM seq_1_to_5'),
    joined(COMMAND.initDatabase, 'shop'),
    prepare("SELECT CONCAT(?, '!') AS t, CAST(? AS UNSIGNED) AS n, CAST(? AS TIME(6)) AS d"),
    about(COMMAND.longData, int(0, 2), 'dropped'),
    about(COMMAND.resetStatement),
    about(COMMAND.longData, int(0, 2), 'long '),
    about(COMMAND.longData, int(0, 2), 'data'),
    execute(0, 1, blob, 0, bigint, 0x80, time, 0, Buffer.alloc(8, 0xff), 8, 1, int(2, 4), 3, 4, 5),
    execute(0b110, 0, counted('same types')),
    about(COMMAND.close),
    prepare('SELECT seq FROM seq_1_to_3 WHERE seq > ?'),
    openCursor(0, 1, varbinary, 0, counted('0')),
    fetchRows(2),
    fetchRows(2),
    openCursor(0, 0, counted('1')),
    fetchRows(1),
    about(COMMAND.resetStatement),
    prepare('INSERT INTO sink VALUES (?, ?)'),
    about(COMMAND.bulkExecute, int(128, 2), TYPE.int, 0, varbinary, 0, 0, int(7, 4), 1, 2, 0, counted('b')),
    joined(COMMAND.setOption, 1, 0),
    joined(COMMAND.ping),
  ]
  /** A statement's id differs from one connection to the next, and a mock knows no types of parameters. */
  const comparable = (replies) =>
    replies.map((reply) =>
      isPrepared(reply[0]) ? reply[0].toString('hex', 5) : reply.map((payload) => payload.toString('hex')),
    )
  const { bulk, extendedTypes, cacheColumns } = MARIADB_CAN

  test.for([
    ['with EOF packets', { mariadbCan: bulk }],
    ['without', { can: CAN.omitEof | CAN.trackSession, mariadbCan: bulk | extendedTypes }],
  ])(
    'cursors, long data and batches, sent ahead, get the same bytes in every way, %s',
    async ([, terms], { box }) => {
      const talk = async ({ port }, more = 0) =>
        comparable(
          await converse(port, login('open', { ...terms, mariadbCan: terms.mariadbCan | more }), COMMANDS),
        )
      const direct = await talk(server)
      const recorder = await tapped(box)
      expect(await talk(recorder)).toEqual(direct)
      const brief = ({ request, response }) => [
        request.parameters,
        response.results?.at(-1).rows,
        response.error?.code,
      ]
      expect(recorder.calls.map(brief)).toEqual([
        [undefined, undefined, '1054'],
        [undefined, [['1'], ['2']], '1242'],
        [undefined, undefined, undefined],
        [
          ['long data', '18446744073709551615', '-51:04:05'],
          [['long data!', '18446744073709551615', '-51:04:05.000000']],
          undefined,
        ],
        [['same types', null, null], [['same types!', null, null]], undefined],
        [['0'], [['1'], ['2'], ['3']], undefined],
        [['1'], [['2']], undefined],
        [['7', null, 'DEFAULT', 'b'], undefined, undefined],
      ])

      const whole = recorder.book()
      expect(await talk(await tapped(box, whole))).toEqual(direct)
      expect(whole).toMatchObject({ replayed: 8, missed: 0 })
      // The second of each pair leaves out types that only the mock has heard.
      for (const kept of [[3, 5], []]) {
        const partial = recorder.book(
          true,
          kept.map((index) => recorder.calls[index]),
        )
        expect(await talk(await tapped(box, partial))).toEqual(direct)
        expect(partial).toMatchObject({ replayed: kept.length, missed: 8 - kept.length })
      }

      const caching = await tapped(box)
      expect(await talk(caching, cacheColumns)).not.toEqual(direct)
      expect(caching.calls).toEqual(recorder.calls)
      expect([...recorder.warnings, ...caching.warnings]).toEqual([])
    },
  )

  test('packets over 16 MB pass, and what is cut fails clearly or falls back', async ({ box }) => {
    const size = 0xff_ffff + 5
    async function talk({ port }) {
      const db = await mysql.createConnection(server.url(port))
      const outcome = (pending) =>
        pending.then(
          ([[{ v }]]) => v.length ?? v,
          ({ message }) => message,
        )
      const outcomes = [
        await outcome(db.query(`SELECT REPEAT('x', ${size}) AS v`)),
        await outcome(db.execute('SELECT LENGTH(?) AS v', [Buffer.alloc(size)])),
        await outcome(db.query('SELECT 1 AS v')),
      ]
      await db.end()
      return outcomes
    }
    const recorder = await tapped(box)
    expect(await talk(recorder)).toEqual([size, size, 1])
    expect(recorder.calls).toMatchObject([
      { response: { results: [{ rows: [], cutFromRows: 1 }] } },
      { request: { cutFromBytes: expect.any(Number) } },
      { response: { results: [{ rows: [['1']] }] } },
    ])
    const tooLarge = expect.stringContaining('too large to record whole')
    const books = [recorder.book(), recorder.book(true)]
    expect(await talk(await tapped(box, books[0]))).toEqual([tooLarge, tooLarge, 1])
    expect(await talk(await tapped(box, books[1]))).toEqual([size, size, 1])
    for (const book of books) {
      expect(book).toMatchObject({ replayed: 1, missed: 2, stranded: 0 })
      expect([...book.misses.values()]).toMatchObject([{ reason: tooLarge }, { reason: tooLarge }])
    }
  })

  test('what the program undoes by way of an entry is undone on the real server', async ({ box }) => {
    const scenes = [
      ['BEGIN', 'write', 'deadlock'],
      ['BEGIN', 'write', 'DO 1; ROLLBACK'],
      ['START TRANSACTION; DO 1', 'write', 'ROLLBACK'],
      ["XA START 'a'", 'write', "XA END 'a'", "XA ROLLBACK 'a'"],
      ['BEGIN', 'write', 'COMMIT'],
    ]
    const calls = scenes.flat().flatMap((sql) => {
      const response = sql === 'deadlock' ? { error: { code: '1213', message: 'Deadlock' } } : {}
      return sql === 'write' ? [] : { protocol: 'mysql', target: '', request: { sql }, response }
    })
    const { port } = await tapped(box, new Book({ services: [], calls }, [], true))
    const db = await mysql.createConnection({ uri: server.url(port), multipleStatements: true })
    for (const [n, scene] of scenes.entries())
      for (const sql of scene)
        await db.query(sql === 'write' ? `INSERT INTO sink VALUES (${n}, 'scene')` : sql).catch(() => {})
    expect((await db.query("SELECT n FROM sink WHERE t = 'scene'"))[0]).toEqual([{ n: 4 }])
    await db.end()
  })

  test('whoever insists on TLS is named, and no login is heard', async ({ box }) => {
    const { port, warnings, calls } = await tapped(box)
    const connect = (options) => mysql.createConnection({ host: '127.0.0.1', port, ...options })
    await expect(connect({ user: 'open', ssl: {} })).rejects.toThrow('does not support secure connection')
    await expect.poll(() => warnings).toEqual([expect.stringMatching(/A client .* insists on TLS/)])
    await expect(connect({ user: 'strict' })).rejects.toThrow('Access denied')
    expect(warnings[1]).toContain('the account may insist on TLS')

    const admin = await connect({ user: 'app', password: server.password, compress: true })
    await admin.query(`SET PASSWORD = PASSWORD('${server.password}')`)
    await admin.query('SHOW GRANTS')
    await admin.changeUser({ user: 'app', password: server.password })
    await admin.end()
    expect(calls).toHaveLength(2)
    expect(calls[1].response.results[0].rows[0][0]).toContain("IDENTIFIED BY PASSWORD '[REDACTED]'")
    expect(JSON.stringify(calls)).not.toContain(server.password)
  })

  test.skipIf(!mariadbProgram('mariadb'))(
    'the mariadb client, which prefers TLS, prints the same',
    async ({ box }) => {
      async function print({ port }) {
        const address = ['--no-defaults', '-h127.0.0.1', `-P${port}`, '-uapp', `-p${server.password}`]
        const sql = 'USE shop; SELECT seq, 1 / 0, DATABASE() FROM seq_1_to_2'
        const peer = box.spawn([
          mariadbProgram('mariadb'),
          ...address,
          '--ssl',
          '-C',
          '--show-warnings',
          '-e',
          sql,
        ])
        return [await peer.end(), peer.stdout.toString()]
      }
      const recorder = await tapped(box)
      const recorded = await print(recorder)
      expect(recorded).toEqual([0, expect.stringMatching(/2\tNULL\tshop\n.*Division by 0/)])
      expect(await print(await tapped(box, recorder.book()))).toEqual(recorded)
    },
  )

  // The last, since it stops the server.
  test('mysql2 prints the same recorded and replayed, and a change misses or falls back', async ({ box }) => {
    const port = await freePort()
    const env = { MYSQL_URL: server.url(port) }
    const [everything, changed] = ['everything', 'changed'].map((scene) => fixture('mysql-app.js', scene))
    const recorded = await mockRecord(box, everything, ['--tcp', server.tcp(port)], env)
    expect(recorded).toMatchObject({ appExitCode: 0, protocols: ['mysql'], stderr: recorded.printed })
    expect(recorded.printed).toContain("c4: '9007199254740993'")
    expect(recorded.text).toContain('insertId: "18446744073709551000"')
    expect(recorded.text).not.toMatch(/hunter2|file-row/)
    const run = (command, flags, more) =>
      mockTest(box, recorded.mockFilePath, command, flags, { ...env, ...more })

    const forwarded = await run(changed, ['--fallback-on-miss'])
    expect(forwarded).toMatchObject({ success: true, mocksReplayed: 3, mocksMissed: 5 })
    // The transaction came from the mock, and still undid what went to the server.
    expect(forwarded.printed.split('\n')).toEqual([
      '[ { square: 9 } ]',
      '[ { square: 144 } ]',
      "[ { fresh: 'new' } ]",
      "[ { who: 'app@%' } ]",
      "'deleted'",
      '[ { kept: 302 } ]',
      '',
    ])

    await server.stop()
    const replayed = await run(everything, [], { REVERSED: '1' })
    const missed = await run(changed)
    const stranded = await run(changed, ['--fallback-on-miss'])
    expect(replayed).toMatchObject({
      success: true,
      mocksReplayed: recorded.mockCount,
      stderr: recorded.printed,
    })
    expect(missed).toMatchObject({ success: false, appExitCode: 0, mocksReplayed: 3, mocksMissed: 5 })
    expect(missed.misses[0]).toMatchObject({
      call: 'SELECT POW(?, 2) AS square [12]',
      nearest: { call: expect.stringContaining('SELECT POW') },
    })
    expect(missed.printed).toMatch(/^\[ { square: 9 } ]\n'Sluice: The mock has no entry for SELECT POW/)
    expect(stranded).toMatchObject({ success: false, appExitCode: 0, mocksMissed: 5 })
    expect(stranded.message).toContain('5 could not be sent')
    expect(stranded.printed).toMatch(/^\[ { square: 9 } ]\n'Sluice: .* cannot be reached/)
  })
})
