// Serves a connection from a mock. Any login is accepted, unless there is a real server to fall back on.
import { randomInt } from 'node:crypto'
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../../../shared/errors.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { MOST_KEPT_BYTES } from '../bytes.ts'
import { keyOf } from '../dialects.ts'
import { perService, type Line, type Mocks } from '../tap.ts'
import { fatalMessage, settingMessages } from './answers.ts'
import { Fallback } from './fallback.ts'
import { warnIfExposed, type Opening } from './opening.ts'
import { Player } from './player.ts'
import { StepReader, type Step } from './steps.ts'
import { Framer, int32, LARGEST_MESSAGE, message, text } from './wire.ts'

/** For a file that was written by hand. */
const USUAL_FACTS = {
  server_version: '15.0',
  server_encoding: 'UTF8',
  client_encoding: 'UTF8',
  DateStyle: 'ISO, MDY',
  IntervalStyle: 'postgres',
  TimeZone: 'UTC',
  integer_datetimes: 'on',
  standard_conforming_strings: 'on',
}
const CONNECT_WAIT_MS = 3000
const VERSION_3 = 3 << 16

type Entry = Exchange<'postgres'>

const keyOfSql = (sql: string) => keyOf({ protocol: 'postgres', target: '', request: { sql } })

/** For each statement, its first entry with results, or else its last. */
const runsOf = perService((mocks, target) => {
  const runs = new Map<string, Entry>()
  for (const entry of mocks.entries('postgres', target).filter(({ request }) => !request.prepare)) {
    const key = keyOfSql(entry.request.sql)
    if (!runs.get(key)?.response?.results) runs.set(key, entry)
  }
  return runs
})

function greeting(
  { service }: Line,
  mocks: Mocks,
  { minorVersion, options }: Opening,
  processId: number,
): Buffer {
  const extensions = [...options.keys()].filter((name) => name.startsWith('_pq_.'))
  const isNewer = minorVersion > 0 || extensions.length > 0
  return Buffer.concat([
    ...(isNewer ? [message('v', int32(VERSION_3), int32(extensions.length), ...extensions.map(text))] : []),
    message('R', int32(0)),
    ...settingMessages({
      ...USUAL_FACTS,
      ...mocks.factsOf(service),
      application_name: options.get('application_name') ?? '',
      session_authorization: options.get('user') ?? '',
    }),
    message('K', int32(processId), int32(0)),
    message('Z', Buffer.from('I')),
  ])
}

/** Ends with the connection, or at what it cannot read. */
async function* stepsOf({ client, tap }: Line, mostBytes: number): AsyncGenerator<Step, void> {
  const [framer, reader] = [new Framer(mostBytes), new StepReader()]
  try {
    for await (const chunk of client.iterator({ destroyOnReturn: false }))
      for (const each of framer.read(chunk as Buffer)) yield* reader.read(each)
  } catch (error) {
    if (client.destroyed) return
    tap.warn(`postgres: A connection was dropped: ${messageOf(error)}.`)
    client.write(fatalMessage('08P01', `${messageOf(error)}.`))
  }
}

/** Gives the real server, or why it is not there. Entries must answer even if its host is silent. */
async function reach(line: Line): Promise<Socket | string> {
  const connecting = line.connect().catch(messageOf)
  const silence = `${line.target} did not accept a connection within ${CONNECT_WAIT_MS / 1000} s.`
  const server = await Promise.race([connecting, sleep(CONNECT_WAIT_MS, silence, { ref: false })])
  if (server === silence) void connecting.then((late) => typeof late !== 'string' && late.destroy())
  return server
}

export async function replay(line: Line, mocks: Mocks, opening: Opening): Promise<void> {
  const { client, target } = line
  if (opening.kind === 'unknown') {
    const words = "A client did not begin as version 3 of PostgreSQL's protocol does."
    line.tap.warn(`postgres: ${words}`)
    client.resume().end(fatalMessage('08P01', words))
    return
  }
  const reached = mocks.fallsBack ? await reach(line) : undefined
  const [server, whyNoServer] = typeof reached === 'string' ? [undefined, reached] : [reached]
  if (client.destroyed) return void server?.destroy()
  if (opening.kind === 'cancel') {
    // An entry is answered at once, so only the real server can have something to cancel.
    if (server)
      server
        .resume()
        .once('close', () => client.destroy())
        .write(opening.bytes)
    else client.destroy()
    return
  }
  if (server) warnIfExposed(line, opening)
  const fallback = server && new Fallback(line, server)
  const processId = randomInt(1, 2 ** 22)
  if (fallback) fallback.logIn(opening.bytes)
  else client.write(greeting(line, mocks, opening, processId))
  const steps = stepsOf(line, fallback ? LARGEST_MESSAGE : MOST_KEPT_BYTES)
  await new Player({
    line,
    mocks,
    processId,
    steps,
    fallback,
    whyNoServer,
    runOf: (sql) => runsOf(mocks, target).get(keyOfSql(sql)),
  }).play()
  client.destroySoon()
}
