// Opening and driving runs. The service owns a run; this follows it.
import type { CallQuery, Input } from '../../shared/api.ts'
import type { CallRow } from '../../shared/model.ts'
import type { ManyCalls, ReplayedCall, Run, RunStatus } from '../../shared/replay.ts'
import { onEpoch, rpc } from '../api/connection.ts'
import { begin } from './consent.ts'
import { change, ignoredOf, isUnderWay, open, useReplays, type Player } from './state.ts'

const PAGE = 1000
const MOST_SESSIONS = 10
const MOST_ROWS = 50_000

const playerOf = (id: string, server: string, session: string, calls?: number[]): Player => ({
  kind: 'player',
  id,
  server,
  session,
  calls,
  leftOut: new Set(),
  pace: 'full',
  results: new Map(),
})

export const openSession = (server: string, session: string) =>
  open(playerOf(`session ${session}`, server, session))

/** In time order, and at most `MOST_ROWS`. */
export async function rowsMatching(query: Partial<CallQuery>): Promise<{ rows: CallRow[]; total: number }> {
  const rows: CallRow[] = []
  for (;;) {
    const page = await rpc.call('calls.page', {
      query: { ...query, sort: 'time', descending: false },
      offset: rows.length,
      limit: PAGE,
    })
    rows.push(...page.rows)
    if (page.rows.length < PAGE || rows.length >= MOST_ROWS) return { rows, total: page.total }
  }
}

/** A run has one server, so each session among the calls gets its own player. */
export async function openMatching(query: CallQuery): Promise<void> {
  const { rows, total } = await rowsMatching(query)
  if (total > MOST_ROWS)
    throw new Error('Too many calls match. Narrow the filter, or replay the whole session.')
  const sessions = new Map<string, Player>()
  const ids = new Set(rows.map(({ id }) => id))
  // A script that is replayed makes its inner calls again by itself.
  const sent = rows.filter(
    ({ requester, parent }) => requester === 'client' && !(parent && ids.has(parent.id)),
  )
  for (const { id, server, session } of sent) {
    if (!sessions.has(session)) sessions.set(session, playerOf(crypto.randomUUID(), server, session, []))
    sessions.get(session)?.calls?.push(id)
  }
  if (sessions.size === 0) throw new Error('No call that a client made matches.')
  if (sessions.size > MOST_SESSIONS)
    throw new Error(`The calls are from ${sessions.size} sessions. Choose a session first.`)
  for (const player of [...sessions.values()].toReversed()) open(player)
}

export const subjectOf = ({ session, calls }: Player): ManyCalls => ({ kind: 'session', session, calls })

const playerRunning = (run: string) =>
  useReplays.getState().replays.find((each): each is Player => each.kind === 'player' && each.run?.id === run)

function follow(status: RunStatus, news: ReplayedCall[]): void {
  const player = playerRunning(status.id)
  if (!player?.run) return
  const results = new Map(player.results)
  for (const result of news) results.set(result.index, result)
  change(player, { run: { ...status, calls: player.run.calls }, pace: status.pace, results })
}

async function refresh(id: string): Promise<void> {
  const { results, calls: _, ...status } = await rpc.call('replay.get', { run: id })
  follow(status, results)
}

const started = ({ results, ...run }: Run) => ({
  run,
  pace: run.pace,
  results: new Map(results.map((result) => [result.index, result])),
  selected: undefined,
})

export async function control(player: Player, input: Omit<Input<'replay.control'>, 'run'>): Promise<void> {
  if (player.run && isUnderWay(player.run)) await rpc.call('replay.control', { run: player.run.id, ...input })
  else if (input.pace) change(player, { pace: input.pace })
  else if (input.action === 'play' || input.action === 'step') await start(player, input.action)
}

async function start(player: Player, action: 'play' | 'step'): Promise<void> {
  const subject = subjectOf(player)
  if (player.leftOut.size > 0) {
    const { calls } = await rpc.call('replay.prepare', { subject })
    subject.calls = calls.flatMap(({ call }) => (call === null || player.leftOut.has(call) ? [] : call))
  }
  await begin(player, subject, async (to, consent) => {
    const { pace, server } = player
    const ignore = ignoredOf(server)
    const run = await rpc.call('replay.start', { subject, to, consent, pace, paused: true, ignore })
    // It starts paused, so that no event comes before the player knows its run.
    change(player, { ...started(run), to, ignoredAtStart: ignore })
    await rpc.call('replay.control', { run: run.id, action })
  })
}

/** Runs outlive the window: those under way come back when it is reloaded or opened again. */
async function catchUp(): Promise<void> {
  const runs = await rpc.call('replay.list', {})
  for (const player of useReplays.getState().replays) {
    if (player.kind !== 'player' || !player.run || !isUnderWay(player.run)) continue
    const { run } = player
    if (runs.some(({ id }) => id === run.id)) await refresh(run.id)
    else follow({ ...run, state: 'failed', open: [], problem: 'Sluice was restarted during the run.' }, [])
  }
  for (const { id, server, session } of runs.filter((run) => isUnderWay(run) && !playerRunning(run.id))) {
    const run = await rpc.call('replay.get', { run: id })
    const calls = run.calls.flatMap(({ call }) => call ?? [])
    const to = run.newSession === session ? 'live' : 'fresh'
    const player: Player = { ...playerOf(id, server, session, calls), ...started(run), to }
    if (!playerRunning(id))
      useReplays.setState(({ replays, current }) => ({
        replays: [...replays, player],
        current: current ?? id,
      }))
  }
}

export function syncReplays(): void {
  // Nobody asked for this, and a service that is out of reach has its own banner.
  onEpoch(() => void catchUp().catch(() => {}))
  rpc.listen((message) => {
    if (message.event === 'replay') follow(message.data.run, message.data.results)
  })
}
