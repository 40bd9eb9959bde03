// The worker thread that reads and edits the clients' configs, which may have megabytes, so that no relay waits.
import { parentPort, workerData } from 'node:worker_threads'
import { UserError } from '../shared/errors.ts'
import type { SessionRow } from '../shared/model.ts'
import { RpcClient, type RpcMessage, type RpcRequest } from '../shared/rpc.ts'
import { ClientWatch } from './service/client-watch.ts'
import { dispatch } from './service/dispatch.ts'

const { home } = workerData as { home: string }
const send = (message: RpcMessage | RpcRequest) => parentPort?.postMessage(message)
const host = new RpcClient(send)

let sessions: Promise<SessionRow[]> | undefined
const forgetSessions = () => (sessions = undefined)
host.listen(forgetSessions)

function listSessions(): Promise<SessionRow[]> {
  sessions ??= host.call('sessions.list', {})
  sessions.catch(forgetSessions)
  return sessions
}

const watch = new ClientWatch(home, { 'sessions.list': listSessions }, send)

parentPort?.on('message', (message: RpcMessage | RpcRequest | 'close') => {
  if (message === 'close') {
    host.failAll(new UserError('The store is closed.', 'unavailable'))
    void watch.close().then(() => parentPort?.close())
  } else if ('method' in message) void dispatch(watch.handlers, message).then(send)
  else host.receive(message)
})
