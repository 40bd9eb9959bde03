import type { Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { RunStatus } from '../../shared/replay.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import type { Installation } from '../system/installation.ts'
import { relayTo, type MethodOf } from './api-worker.ts'
import { hostSetup } from './host-setup.ts'
import { LazyWorker } from './lazy-thread.ts'

/** The replays' worker as its host sees it. It starts at the first call that needs it. */
export class ReplayThread {
  readonly handlers: Handlers<MethodOf<'replay'>>
  readonly #worker: LazyWorker

  constructor(home: string, installation: Installation, emit: (event: RpcEvent) => void) {
    const underWay = new Map<string, RunStatus>()
    const note = (run: RunStatus) =>
      run.state === 'playing' || run.state === 'paused' ? underWay.set(run.id, run) : underWay.delete(run.id)
    const follow = (event: RpcEvent) => {
      if (event.event === 'replay') note(event.data.run)
      emit(event)
    }
    const lose = (cause: string) => {
      const problem = `The replay stopped (${cause}).`
      for (const run of underWay.values())
        follow({
          event: 'replay',
          data: { run: { ...run, state: 'failed', open: [], problem }, results: [] },
        })
      return new UserError(problem, 'unavailable')
    }
    this.#worker = new LazyWorker(installation.replayWorker, () => ({
      home,
      data: hostSetup(),
      emit: follow,
      lose,
    }))
    const relayed = relayTo(this.#worker.running, ['replay'])
    this.handlers = {
      ...relayed,
      'replay.start': async (input) => {
        const run = await relayed['replay.start'](input)
        const { calls: _calls, results: _results, ...status } = run
        note(status)
        return run
      },
      'replay.list': (input) => (this.#worker.current ? relayed['replay.list'](input) : []),
    }
  }

  close(): Promise<void> {
    return this.#worker.close()
  }
}
