// The window's replays. They run in a worker of their own, since a recording may have large messages to compare.
import type { CheckedInput, Handlers } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import type { ReplayedCall, Run, SentCall } from '../../shared/replay.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import type { Outcome } from '../replay/caller.ts'
import { NewCalls } from '../replay/new-calls.ts'
import type { Player } from '../replay/player.ts'
import { Replay, type Order, type Setting } from '../replay/replay.ts'
import type { MethodOf } from './api-worker.ts'

const KEPT_RUNS = 20
const EVENT_MS = 50

interface KeptRun extends Pick<Run, 'calls' | 'results'> {
  player: Player
}

const runOf = ({ player, calls, results }: KeptRun): Run => ({ ...player.status, calls, results })

export class Replays {
  readonly handlers: Handlers<MethodOf<'replay'>> = {
    'replay.prepare': async ({ subject }) => (await Replay.prepare(this.#setting(), subject)).plan,
    'replay.send': (input) => this.#send(input),
    'replay.cancel': ({ ticket }) => {
      this.#tickets.get(ticket)?.abort()
      return null
    },
    'replay.start': (input) => this.#start(input),
    'replay.control': ({ run, action, pace }) => {
      const { player } = this.#kept(run)
      player.control(action, pace)
      return player.status
    },
    'replay.get': ({ run }) => runOf(this.#kept(run)),
    'replay.list': () => [...this.#runs.values()].map(({ player }) => player.status).toReversed(),
  }
  readonly #setting: () => Setting
  readonly #emit: (event: RpcEvent) => void
  readonly #runs = new Map<string, KeptRun>()
  readonly #tickets = new Map<string, AbortController>()
  readonly #playing = new Set<Player>()
  #isClosed = false

  constructor(setting: () => Setting, emit: (event: RpcEvent) => void) {
    this.#setting = setting
    this.#emit = emit
  }

  async close(): Promise<void> {
    this.#isClosed = true
    for (const player of this.#playing) player.control('stop')
    await Promise.all([...this.#playing].map(({ finished }) => finished))
  }

  #kept(id: string): KeptRun {
    const run = this.#runs.get(id)
    if (!run) throw new UserError('That replay is no longer kept.', 'not-found')
    return run
  }

  #play(replay: Replay, order: Order): Player {
    if (this.#isClosed) throw new UserError('Sluice is closing.', 'unavailable')
    const player = replay.play(order)
    this.#playing.add(player)
    void player.finished.then(() => this.#playing.delete(player))
    return player
  }

  /** Gives what links results to their calls in the store. A store in trouble only leaves them unlinked. */
  #linker(): (session: string | null, ended: [ReplayedCall, Outcome][]) => void {
    const { store } = this.#setting()
    const calls = store.use((db) => new NewCalls(db))
    return (session, ended) => {
      if (session === null || ended.length === 0 || this.#isClosed) return
      try {
        store.catchUp()
        for (const [result, { rpcId }] of ended)
          if (rpcId !== undefined) result.newCall = store.use((db) => calls.find(db, session, rpcId))
      } catch {
        // The store's own worker reports it.
      }
    }
  }

  async #send({ subject, ticket, ...order }: CheckedInput<'replay.send'>): Promise<SentCall> {
    const cancelling = new AbortController()
    if (ticket !== undefined) this.#tickets.set(ticket, cancelling)
    try {
      const replay = await Replay.prepare(this.#setting(), subject)
      const link = this.#linker()
      const ended: [ReplayedCall, Outcome][] = []
      const cancelled = new UserError('The call was cancelled before it was sent.')
      if (cancelling.signal.aborted) throw cancelled
      const player = this.#play(replay, {
        ...order,
        pace: 'full',
        paused: false,
        onChange(result, outcome) {
          if (result && outcome) ended.push([result, outcome])
        },
      })
      cancelling.signal.addEventListener('abort', () => player.control('stop'))
      await player.finished
      const { newSession, problem } = player.status
      const [result, outcome] = ended[0] ?? []
      if (!result || !outcome || newSession === null) throw problem ? new UserError(problem) : cancelled
      link(newSession, ended)
      const shown = (text: string | null) => text && maskSecrets(player.hide(text))
      return { ...result, session: newSession, before: shown(outcome.before), after: shown(outcome.after) }
    } finally {
      if (ticket !== undefined) this.#tickets.delete(ticket)
    }
  }

  async #start({ subject, ...order }: CheckedInput<'replay.start'>): Promise<Run> {
    const replay = await Replay.prepare(this.#setting(), subject)
    const link = this.#linker()
    const [results, ended]: [ReplayedCall[], [ReplayedCall, Outcome][]] = [[], []]
    let timer: NodeJS.Timeout | undefined
    const announce = () => {
      clearTimeout(timer)
      timer = undefined
      link(player.status.newSession, ended)
      const news = ended.splice(0).map(([result]) => result)
      for (const result of news) results.push(result)
      this.#emit({ event: 'replay', data: { run: player.status, results: news } })
    }
    const player = this.#play(replay, {
      ...order,
      onChange(result, outcome) {
        if (result && outcome) ended.push([result, outcome])
        timer ??= setTimeout(announce, EVENT_MS)
      },
    })
    void player.finished.then(announce)
    const run = { player, calls: replay.plan.calls, results }
    this.#runs.set(player.status.id, run)
    const over = [...this.#runs].filter(([, kept]) => kept.player.isOver)
    for (const [id] of over.slice(0, -KEPT_RUNS)) this.#runs.delete(id)
    return runOf(run)
  }
}
