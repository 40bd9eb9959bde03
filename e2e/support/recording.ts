// Recordings made without a wrapper, for tests of the store.
import { Recorder } from '../../src/main/journal/recorder.ts'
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
