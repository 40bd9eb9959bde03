import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { ApiWorker, relayTo, type MethodOf } from './api-worker.ts'

export interface LazyThread<Group extends string> {
  handlers: Handlers<MethodOf<Group>>
  close(): Promise<void>
}

/** A worker that answers one group of the API. It starts at the first call, and again if it has died. */
export function lazyThread<Group extends string>(
  group: Group,
  file: string,
  home: string,
  emit: (event: RpcEvent) => void,
): LazyThread<Group> {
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
    handlers: relayTo(running, [group]),
    async close() {
      isClosed = true
      await worker?.close()
    },
  }
}
