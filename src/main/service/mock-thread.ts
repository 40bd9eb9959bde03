import { UserError } from '../../shared/errors.ts'
import { ApiWorker, relayTo } from './api-worker.ts'

/** The mocks' worker starts at the first call, and again at the next if it dies. */
export function mockThread(file: string, home: string) {
  let worker: ApiWorker | undefined
  let isClosed = false
  function lose(cause: string): UserError {
    worker = undefined
    return new UserError(`The work on the mock stopped (${cause}). Try again.`, 'unavailable')
  }
  function running(): ApiWorker {
    if (isClosed) throw new UserError('Sluice is closing.', 'unavailable')
    return (worker ??= new ApiWorker(file, { home, emit() {}, lose }))
  }
  return {
    handlers: relayTo(running, ['mocks']),
    async close(): Promise<void> {
      isClosed = true
      await worker?.close()
    },
  }
}
