import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RunStatus } from '../../shared/replay.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import type { Installation } from '../system/installation.ts'
import { ApiWorker, relayTo, type MethodOf } from './api-worker.ts'
import { hostSetup } from './host-setup.ts'

/** The replays' worker as its host sees it. It starts at the first call that needs it. */
export class ReplayThread {
  readonly handlers: Handlers<MethodOf<'replay'>>
  #worker: ApiWorker | undefined
  #isClosed = false

  constructor(home: string, installation: Installation, emit: (event: RpcEvent) => void) {
    const underWay = new Map<string, RunStatus>()
    const note = (run: RunStatus) =>
      run.state === 'playing' || run.state === 'paused' ? underWay.set(run.id, run) : underWay.delete(run.id)
    const follow = (event: RpcEvent) => {
      if (event.event === 'replay') note(event.data.run)
      emit(event)
    }
    const lose = (cause: string) => {
      this.#worker = undefined
      const problem = `The replay stopped (${cause}).`
      for (const run of underWay.values())
        follow({
          event: 'replay',
          data: { run: { ...run, state: 'failed', open: [], problem }, results: [] },
        })
      return new UserError(problem, 'unavailable')
    }
    const relayed = relayTo(() => {
      if (this.#isClosed) throw new UserError('Sluice is closing.', 'unavailable')
      const data = hostSetup()
      return (this.#worker ??= new ApiWorker(installation.replayWorker, { home, data, emit: follow, lose }))
    }, ['replay'])
    this.handlers = {
      ...relayed,
      'replay.start': async (input) => {
        const run = await relayed['replay.start'](input)
        const { calls: _calls, results: _results, ...status } = run
        note(status)
        return run
      },
      'replay.list': (input) => (this.#worker ? relayed['replay.list'](input) : []),
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await this.#worker?.close()
  }
}
