// The worker thread that reads and edits the clients' configs, which may have megabytes, so that no relay waits.
import { UserError } from '../shared/errors.ts'
import type { SessionRow } from '../shared/model.ts'
import { RpcClient } from '../shared/rpc.ts'
import { ClientWatch } from './service/client-watch.ts'
import { answerCalls, home, send } from './service/worker-side.ts'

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

answerCalls(watch.handlers, {
  receive: (message) => host.receive(message),
  close() {
    host.failAll(new UserError('The store is closed.', 'unavailable'))
    return watch.close()
  },
})
