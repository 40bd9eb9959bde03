import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { ApiWorker, relayTo, type Host, type MethodOf } from './api-worker.ts'

/** A worker that starts when it is first needed, and again if it has died. */
export class LazyWorker {
  /** Undefined while none runs. */
  current: ApiWorker | undefined
  readonly #file: string
  readonly #host: () => Host
  #isClosed = false

  constructor(file: string, host: () => Host) {
    this.#file = file
    this.#host = host
  }

  readonly running = (): ApiWorker => {
    if (this.#isClosed) throw new UserError('Sluice is closing.', 'unavailable')
    return (this.current ??= this.#start())
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.current?.close()
  }

  #start(): ApiWorker {
    const host = this.#host()
    const lose = (cause: string) => {
      this.current = undefined
      return host.lose(cause)
    }
    return new ApiWorker(this.#file, { ...host, lose })
  }
}

export interface LazyThread<Group extends string> {
  handlers: Handlers<MethodOf<Group>>
  close(): Promise<void>
}

/** A worker that answers one group of the API. */
export function lazyThread<Group extends string>(
  group: Group,
  file: string,
  home: string,
  emit: (event: RpcEvent) => void,
): LazyThread<Group> {
  const lose = (cause: string) => new UserError(`The work stopped (${cause}). Try again.`, 'unavailable')
  const worker = new LazyWorker(file, () => ({ home, emit, lose }))
  return { handlers: relayTo(worker.running, [group]), close: () => worker.close() }
}
