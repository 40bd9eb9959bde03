import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { ApiWorker, relayTo } from './api-worker.ts'

/** The worker for files as its host sees it. It starts at the first call, and again if it has died. */
export function shareThread(file: string, home: string, emit: (event: RpcEvent) => void) {
  let worker: ApiWorker | undefined
  let isClosed = false
  const lose = (cause: string) => {
    worker = undefined
    return new UserError(`The work stopped (${cause}). Try again.`, 'unavailable')
  }
  const running = () => {
    if (isClosed) throw new UserError('Sluice is closing.', 'unavailable')
    return (worker ??= new ApiWorker(file, { home, emit, lose }))
  }
  return {
    handlers: relayTo(running, ['share']),
    async close() {
      isClosed = true
      await worker?.close()
    },
  }
}
