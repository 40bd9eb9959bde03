// Redis's port in this process, spoken to in raw bytes, with the real server's own answers as the measure.
import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { connect as connectTls } from 'node:tls'
import { expect, vi } from 'vitest'
import { withoutSecrets } from '../../src/main/outgoing/dialects.ts'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { outgoingMockText, parseOutgoingMock } from '../../src/main/outgoing/mocks/file.ts'
import { serveRedis } from '../../src/main/outgoing/redis/line.ts'
import { listenForDatabase } from '../../src/main/outgoing/tcp.ts'
import { listen } from '../../src/main/system/addresses.ts'
import { freePort } from '../support/ports.ts'
import { hasRedis, startRedis } from '../support/redis.ts'
import { eventually, test } from '../support/test.ts'

const LOGIN = 'AUTH planted-login'

/** Records, or answers from a book. */
async function open(box, port, mocks) {
  const service = { protocol: 'redis', listenPort: await freePort(), host: '127.0.0.1', port }
  const [calls, begun, warnings] = [[], [], []]
  const begin = (call) => {
    const index = begun.push(call) - 1
    return (whole) => (calls[index] = whole)
  }
  const tap = { ...(mocks ? { mocks } : { witness: { begin } }), warn: (message) => warnings.push(message) }
  const close = await listenForDatabase(service, serveRedis, tap)
  box.defer(close)
  return { port: service.listenPort, calls, begun, warnings, close, book: mocks }
}

function bookOf(calls, fallsBack = false) {
  const { mock, lines } = parseOutgoingMock(
    outgoingMockText({ services: [], calls: calls.map(withoutSecrets) }),
  )
  return new Book(mock, lines, fallsBack)
}

function dial({ port }) {
  const socket = connect(port, '127.0.0.1').setEncoding('latin1')
  const closed = once(socket, 'close')
  const line = {
    heard: '',
    socket,
    async say(lines, awaited) {
      socket.write([...lines, ''].join('\r\n'), 'latin1')
      await eventually(() => line.heard.includes(awaited))
    },
    /** Closes its own side unless it quits, and gives all that it heard. */
    async end(lines = []) {
      socket[lines.includes('QUIT') ? 'write' : 'end']([...lines, ''].join('\r\n'), 'latin1')
      await closed
      return line.heard.replace(/(?<=version\r\n)\$\d+\r\n[\d.]+|(?<=\r\nid\r\n):\d+/g, '')
    },
  }
  socket.on('data', (text) => (line.heard += text))
  return line
}

const TYPES = [
  'double=1.5',
  'big_number="123456789012345678901"',
  'map={a=1}',
  'set={a=1}',
  'ok="fine"',
  'err="E no"',
]
const COMMANDS = [
  'FLUSHALL',
  '',
  String.raw`set "a b" "\x00\xff\r\n"`,
  "GET 'a b'",
  '*2\r\n$3\r\nGET\r\n$7\r\nnothing',
  'INCRBY n 9007199254740993',
  'HSET h code 1 2 b',
  'HGETALL h',
  'BLPOP none 0.001',
  `EVAL 'redis.setresp(3) return {true,{${TYPES.join('},{')}},{verbatim_string={format="mkd",string="x"}}}' 0`,
  'SELECT 99',
  'SELECT 1',
  'EXISTS n',
  'SELECT 0',
  'EXISTS n',
  'WATCH n',
  'MULTI',
  'SELECT 2',
  'SET t x',
  'INCR t',
  'PING',
  'MULTI',
  'EXEC',
  'GET t',
  'MULTI',
  'NOSUCH a',
  'SET t y',
  'EXEC',
  'MULTI',
  'SET t z',
  'DISCARD',
  'EXEC',
  'DISCARD',
  'CLIENT REPLY SKIP',
  'INCR q',
  'CLIENT REPLY OFF',
  'INCR q',
  'CLIENT REPLY ON',
  'GET q',
  'RPUSH l message a b',
  'LRANGE l 0 -1',
  'UNSUBSCRIBE',
  'SUBSCRIBE a b',
  'PSUBSCRIBE c*',
  'PING',
  'GET q',
  'UNSUBSCRIBE a b',
  'PUNSUBSCRIBE',
  'PING',
  'RESET',
  'GET q',
]
const SCRIPT = ['GET early', LOGIN, ...COMMANDS, 'HELLO 3 AUTH default planted-login', ...COMMANDS, 'QUIT']

/** Messages for two subscribers, one of each protocol, and an invalidation. */
async function broadcast(to) {
  const [old, young, writer] = [dial(to), dial(to), dial(to)]
  await old.say([LOGIN, 'SUBSCRIBE news'], ':1')
  await young.say(
    [LOGIN, 'HELLO 3', 'SUBSCRIBE news', 'PSUBSCRIBE n*', 'CLIENT TRACKING ON', 'GET cached'],
    '_\r\n',
  )
  await writer.say([LOGIN, 'PUBLISH news one', 'PUBLISH news two', 'SET cached 1', 'DEL cached'], ':1')
  await Promise.all([old.say([], 'two'), young.say([], 'invalidate')])
  return Promise.all([old.end(['PING']), young.end(['GET cached']), writer.end()])
}

test.skipIf(!hasRedis)(
  'a client hears the same bytes directly, recorded, replayed and forwarded',
  async ({ box }) => {
    const redis = await startRedis(box, { password: 'planted-login' })
    const talk = async (to) => [await dial(to).end(SCRIPT), ...(await broadcast(to))]
    const direct = await talk(redis)
    const recorder = await open(box, redis.port)
    expect(await talk(recorder)).toEqual(direct)
    const forwarder = await open(box, redis.port, bookOf([], true))
    const forwarded = await dial(forwarder).end(SCRIPT.filter((line) => line !== 'SELECT 99'))
    // The server hears of a transaction only at its end, and then refuses the whole.
    expect(forwarded).toBe(
      direct[0].replaceAll(/-ERR DB index.*\r\n/g, '').replaceAll(/-ERR unknown command.*/g, '+QUEUED'),
    )

    const cli = (to) =>
      box.spawn(['redis-cli', '-3', '-p', String(to.port), '-a', 'planted-login', '--no-raw'])
    const typed = async (peer) => (await peer.end('HSET u a 1\nHGETALL u\n'), peer.lines)
    expect(await typed(cli(recorder))).toEqual(['(integer) 1', '1# "a" => "1"'])

    await dial(recorder).end([
      LOGIN,
      'ACL SETUSER ada on >planted-1 ~*',
      'ACL SETUSER ada <planted-2',
      'ACL LIST',
      'ACL GETUSER ada',
      'ACL GENPASS',
      `MIGRATE 127.0.0.1 ${redis.port} absent 0 1 AUTH2 ada planted-3`,
      'MULTI',
      'AUTH ada planted-1',
      'CONFIG SET maxmemory 0 masterauth planted-4',
      'CONFIG GET *auth',
      'EXEC',
      'CONFIG SET requirepass planted-login',
      'CONFIG GET requirepass',
      'SENTINEL SET main auth-pass planted-5',
    ])
    expect(JSON.stringify([recorder.begun, recorder.calls])).not.toMatch(/planted|[\da-f]{64}/)
    expect(JSON.stringify(recorder.calls)).toContain('["ACL","SETUSER","ada","on","[REDACTED]","~*"]')

    const worker = dial(recorder)
    await worker.say([LOGIN, 'RPUSH jobs wash', 'BLPOP jobs 0', 'BLPOP jobs 0'], 'wash')
    const worked = await worker.end()
    await recorder.close()
    await redis.stop()

    const player = await open(box, redis.port, bookOf(recorder.calls))
    expect(await talk(player)).toEqual(direct)
    expect(await typed(cli(player))).toEqual(['(integer) 1', '1# "a" => "1"'])
    expect(await dial(player).end([LOGIN, 'RPUSH jobs wash', 'BLPOP jobs 0', 'BLPOP jobs 0'])).toBe(worked)
    expect([player.book.missed, ...recorder.warnings, ...forwarder.warnings, ...player.warnings]).toEqual([0])
    expect(await dial(player).end(['MULTI', 'SET t w', 'EXEC', 'SUBSCRIBE olds', 'ECHO on'])).toMatch(
      /^\+OK\r\n\+QUEUED\r\n-ERR Sluice: .* for EXEC SET t w\..*\r\n-ERR Sluice: .*\r\n\$2\r\non\r\n$/,
    )

    // Hits need no server, and a miss finds it once it is back, with the client's login and the script it loaded.
    const loaded = {
      ...recorder.calls[0],
      request: { command: ['SCRIPT', 'LOAD', 'return 1'] },
      response: { reply: 'x' },
    }
    const partial = bookOf([loaded], true)
    const line = dial(await open(box, redis.port, partial))
    await line.say([LOGIN, 'SCRIPT LOAD "return 1"', 'GET a'], 'cannot be reached')
    await redis.restart()
    await line.say(['EVALSHA e0e1f9fabfc9d4800c877a703b823ac0578ff8db 0', 'SUBSCRIBE live'], 'live')
    await dial(redis).end([LOGIN, 'PUBLISH live hello'])
    await line.say([], 'hello')
    expect(await line.end()).toMatch(/^\+OK\r\n\$1\r\nx\r\n-ERR .*\r\n:1\r\n\*3\r\n\$9\r\nsubscribe/)
    expect(partial).toMatchObject({ missed: 3, stranded: 1 })
  },
)

test('TLS, garbage and an entry that was cut are explained, and traffic still passes', async ({ box }) => {
  const serve = (onConnection) => {
    const server = createServer((socket) => onConnection(socket.on('error', () => {})))
    box.defer(() => server.close())
    return listen(server, '127.0.0.1', 0)
  }
  const echo = await open(box, await serve((socket) => socket.pipe(socket)))
  expect(await dial(echo).end(['\0\xFFnot RESP', 'PING'])).toBe('\0\xFFnot RESP\r\nPING\r\n')
  // As Redis's TLS port does with plain text.
  const strict = await open(box, await serve((socket) => socket.once('data', () => socket.destroy())))
  const plain = dial(strict)
  plain.socket.write('PING\r\n')
  await once(plain.socket, 'close')

  const cut = { protocol: 'redis', target: 'a:1', request: { command: ['GET', 'big'] } }
  const player = await open(box, 1, bookOf([{ ...cut, response: { reply: 'x', cutFromBytes: 2e7 } }]))
  expect(await dial(player).end(['GET big', '*1\r\n:1'])).toMatch(
    /^-ERR .*too large.*\r\n-ERR Protocol error/,
  )
  for (const { port } of [echo, player]) await once(connectTls({ port, host: '127.0.0.1' }), 'error')

  // As a Redis without TLS does.
  const mute = await open(box, await serve((socket) => socket.resume()))
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  box.defer(() => vi.useRealTimers())
  const failed = once(connectTls({ port: mute.port, host: '127.0.0.1' }), 'error')
  await eventually(() => mute.warnings.length > 0)
  vi.runOnlyPendingTimers()
  vi.useRealTimers()
  await failed

  expect(player.book).toMatchObject({ replayed: 0, missed: 1 })
  const said = (...parts) => parts.map((part) => expect.stringContaining(part))
  expect(echo.warnings).toEqual(said('passed on unrecorded', 'insists on TLS'))
  expect(strict.warnings).toEqual(said('may insist on TLS'))
  expect(strict.calls).toMatchObject([{ failure: 'Redis closed the connection before it answered.' }])
  expect(player.warnings).toEqual(expect.arrayContaining(said('Protocol error', 'insists on TLS')))
})
