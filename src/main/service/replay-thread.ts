import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { chosenFlags } from '../state/chosen.ts'
import type { Installation } from '../system/installation.ts'
import { ApiWorker, relayTo, type MethodOf } from './api-worker.ts'

/** The replays' worker as its host sees it. It starts at the first call that needs it. */
export class ReplayThread {
  readonly handlers: Handlers<MethodOf<'replay'>>
  #worker: ApiWorker | undefined
  #isClosed = false

  constructor(home: string, installation: Installation, emit: (event: RpcEvent) => void) {
    const lose = (cause: string) => {
      this.#worker = undefined
      return new UserError(`The replay stopped (${cause}).`, 'unavailable')
    }
    const relayed = relayTo(() => {
      if (this.#isClosed) throw new UserError('Sluice is closing.', 'unavailable')
      const data = { state: chosenFlags(), electron: process.versions.electron }
      return (this.#worker ??= new ApiWorker(installation.replayWorker, { home, data, emit, lose }))
    }, ['replay'])
    this.handlers = {
      ...relayed,
      'replay.list': (input) => (this.#worker ? relayed['replay.list'](input) : []),
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#worker?.close()
  }
}
