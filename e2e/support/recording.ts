// Recordings made without a wrapper, for tests of the store.
import { Recorder } from '../../src/main/journal/recorder.ts'
import { journalWitness } from '../../src/main/outgoing/witness.ts'
import { Store } from '../../src/main/store/store.ts'
import { createLog } from '../../src/main/system/log.ts'

export const EXITED = { reason: 'exited', exitCode: 0, signal: null }

export function record(box, name = 'test', onLog = () => {}, more = {}) {
  const facts = {
    name,
    transport: 'stdio',
    command: [name],
    cwd: null,
    path: null,
    upstream: null,
    listener: null,
    redacted: false,
    ...more,
  }
  const recorder = new Recorder(box.home, facts, createLog('info', onLog))
  const say = (from, message) =>
    recorder.chunk(from, Buffer.from(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n'))
  let lastId = 0
  /** A whole tool call. */
  const call = (tool, input = {}, result = {}) => {
    say('client', { id: ++lastId, method: 'tools/call', params: { name: tool, arguments: input } })
    say('server', { id: lastId, result })
  }
  box.defer(() => recorder.end(EXITED))
  return { id: recorder.id, recorder, say, call, end: () => recorder.end(EXITED) }
}

/** An ended gateway session, whose script calls two servers. The first asks a question, and gives a secret. */
export function recordGateway(box) {
  const gateway = record(box, 'gateway')
  const [files, notes] = ['files', 'notes'].map((name) =>
    record(box, name, undefined, { behind: gateway.id }),
  )
  const begin = ({ say, recorder }, type, name, input) => {
    say('client', { id: 1, method: 'tools/call', params: { name, arguments: input } })
    recorder.event({ type, id: '1', mark: 'm' })
  }
  begin(gateway, 'marked', 'execute', { script: 'result(notes.save(files.read({}):await()):await())' })
  begin(files, 'caused', 'read', {})
  files.recorder.note('reading')
  files.say('server', { id: 'q', method: 'roots/list' })
  files.say('client', { id: 'q', result: { roots: [] } })
  files.say('server', { id: 1, result: { password: 'correct-horse-battery' } })
  gateway.recorder.note('between')
  begin(notes, 'caused', 'save', { text: 'correct-horse-battery' })
  notes.recorder.note('saving')
  notes.say('server', { id: 1, result: {} })
  gateway.say('server', {
    id: 1,
    result: { content: [{ type: 'text', text: 'saved correct-horse-battery' }] },
  })
  for (const session of [files, notes, gateway]) session.end()
  return { gateway, files, notes }
}

/** An ended session whose tool call asks an API and a database, and repeats a secret of the latter's. */
export function recordOutgoing(box, more = {}) {
  const session = record(box, 'shop', undefined, more)
  const witness = journalWitness(session.recorder)
  const make = (call, response) => witness.begin(call)({ ...call, response })
  session.say('client', { id: 1, method: 'tools/call', params: { name: 'refund', arguments: {} } })
  make(
    {
      protocol: 'http',
      target: 'pay.example.com:443',
      request: {
        method: 'POST',
        url: 'https://ann:url-user-part@pay.example.com/refunds?sig=query-value',
        headers: { 'x-api-key': 'header-value', 'content-type': 'application/json' },
        body: '{"order":7,"client_secret":"body-value-1"}',
      },
    },
    { status: 402, headers: { location: '/pay?code=query-value' }, body: { base64: 'AAEC' } },
  )
  const columns = [{ name: 'name' }, { name: 'password' }]
  make(
    {
      protocol: 'postgres',
      target: 'localhost:5432',
      request: { sql: 'SELECT * FROM users WHERE id = $1', parameters: ['7'] },
    },
    { results: [{ columns, rows: [['Zoë', 'column-value-1']] }] },
  )
  session.say('server', { id: 1, result: { content: [{ type: 'text', text: 'Zoë column-value-1' }] } })
  session.end()
  return session
}

export function openStore(box) {
  const store = new Store(box.home, 100)
  box.defer(() => store.close())
  /** Catches up, then reads. */
  const read = (query, ...args) => {
    store.catchUp()
    return store.use((db) => query(db, ...args))
  }
  return { store, read }
}
