// Large stores, made from varied traffic by the real ingest. They take minutes, so they are kept between runs.
import { createHash } from 'node:crypto'
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Diagnoser } from '../src/main/diagnose/diagnoser.ts'
import { jsonPayload } from '../src/main/journal/record.ts'
import { JournalWriter } from '../src/main/journal/writer.ts'
import { MIGRATIONS } from '../src/main/store/schema.ts'
import { Store } from '../src/main/store/store.ts'
import { indexSome } from '../src/main/store/text-index.ts'
import { journalFolder } from '../src/main/system/home.ts'
import { ownIdentity } from '../src/main/system/liveness.ts'

/** Raise it when the traffic changes. */
const VERSION = 1
const CALLS_A_SESSION = 2500
const SESSIONS_AT_ONCE = 4
const WEEK_MS = 7 * 86_400_000

const SERVERS = {
  files: ['read_file', 'write_file', 'list_directory', 'search_files'],
  github: ['get_issue', 'create_issue', 'list_commits', 'merge_pull_request'],
  postgres: ['query', 'describe_table'],
  browser: ['navigate', 'click', 'snapshot'],
  Slack: ['post_message', 'list_channels'],
}
const WORDS =
  `account branch cache config deploy draft export handler index invoice layout member module order
  parser queue record release report schema service session socket status ticket token update widget`.split(
    /\s+/,
  )

let seed = 1
const random = () => (seed = (seed * 48_271) % 2_147_483_647) / 2_147_483_647
const pick = (list) => list[Math.floor(random() ** 2 * list.length)]
const words = (count) => Array.from({ length: count }, () => pick(WORDS)).join(' ')
const path = () => `/${pick(WORDS)}/${pick(WORDS)}-${Math.floor(random() * 2000)}.ts`

/** One call in 25 fails with "timeout", and one in 10,000 mentions "zeppelin". */
function exchange(server) {
  const draw = random()
  if (draw < 0.03) return [{ method: 'ping' }, { result: {} }]
  const text = words(random() < 0.002 ? 600 : 1 + random() * 8) + (random() < 0.0001 ? ' zeppelin' : '')
  if (draw < 0.13) {
    const uri = `file://${path()}`
    return [{ method: 'resources/read', params: { uri } }, { result: { contents: [{ uri, text }] } }]
  }
  const request = {
    method: 'tools/call',
    params: { name: pick(SERVERS[server]), arguments: { path: path() } },
  }
  if (draw < 0.17) return [request, { error: { code: -32_603, message: `Upstream timeout in ${words(2)}` } }]
  return [request, { result: { content: [{ type: 'text', text }] } }]
}

function recordSession(home, number, startedAt, spanMs) {
  const name = pick(Object.keys(SERVERS))
  const id = createHash('sha1').update(String(number)).digest('hex').slice(0, 12)
  const facts = { id, name, transport: 'stdio', startedAt, command: [name], writer: ownIdentity() }
  const journal = new JournalWriter(
    { ...facts, cwd: null, path: null, upstream: null, listener: null, redacted: false },
    { folder: journalFolder(home), capBytes: 2e9, onTrouble: console.error },
  )
  let at = startedAt
  const say = (from, message) =>
    journal.append('chunk', from, Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n'), 0, at)
  const protocolVersion = '2025-11-25'
  const clientInfo = { name: pick(['claude-code', 'cursor', 'zed']), version: '1.0.0' }
  const capabilities = { tools: {}, resources: {} }
  say('client', { id: 0, method: 'initialize', params: { protocolVersion, capabilities: {}, clientInfo } })
  say('server', { id: 0, result: { protocolVersion, capabilities, serverInfo: { name, version: '1.0.0' } } })
  say('client', { method: 'notifications/initialized' })
  for (let call = 1; call < CALLS_A_SESSION; call++) {
    const [request, answer] = exchange(name)
    at += (random() * spanMs) / CALLS_A_SESSION
    say('client', { id: call, ...request })
    at += 2000 ** (random() * random())
    say('server', { id: call, ...answer })
  }
  journal.close(jsonPayload({ type: 'end', ending: { reason: 'exited', exitCode: 0, signal: null } }))
}

function record(home, store, calls) {
  const sessions = calls / CALLS_A_SESSION
  const spanMs = (WEEK_MS * SESSIONS_AT_ONCE) / sessions
  const start = Date.now() - WEEK_MS - 86_400_000
  for (let number = 0; number < sessions; number++) {
    recordSession(home, number, start + Math.floor(number / SESSIONS_AT_ONCE) * spanMs, spanMs)
    if ((number + 1) % SESSIONS_AT_ONCE === 0) store.catchUp()
  }
}

/** The data folder of a store with so many calls, indexed and diagnosed. Work on a copy. */
export function largeStore(calls) {
  const format = createHash('sha1').update(MIGRATIONS.join()).digest('hex').slice(0, 8)
  const home = join(tmpdir(), 'sluice-bench-stores', `${calls}-${VERSION}-${format}`)
  const store = new Store(home, 1000)
  if (!existsSync(join(home, 'recorded'))) {
    console.error(`Building a store of ${calls.toLocaleString('en-US')} calls in ${home}…`)
    rmSync(home, { recursive: true, force: true })
    mkdirSync(home, { recursive: true })
    writeFileSync(join(home, 'settings.json'), '{"retentionDays":3650,"retentionMegabytes":50000}')
    seed = 1
    record(home, store, calls)
    writeFileSync(join(home, 'recorded'), '')
  }
  store.use((db) => {
    while (indexSome(db));
    for (const diagnoser = new Diagnoser(db); diagnoser.step(Date.now()););
  })
  store.close()
  return home
}
