// The script that is being tried, and its latest run.
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import { messageOf } from '../../shared/errors.ts'
import { filterTerm } from '../../shared/filter/parse.ts'
import type { CallRow } from '../../shared/model.ts'
import { rpc } from '../api/connection.ts'
import { Json } from '../components/json.ts'
import { attempt } from '../state/toast.ts'
import { starterFor } from './starter.ts'
import { startGateway, useGateway } from './state.ts'

export interface Fault {
  line: number
  message: string
}

export type Ending =
  | { kind: 'result'; result: Json }
  /** The script failed, or met a limit. */
  | { kind: 'error'; message: string; fault: Fault | undefined }
  /** It could not be run to its end. */
  | { kind: 'refused'; message: string }
  | { kind: 'stopped' }

export interface Run {
  id: string
  script: string
  /** The recorded call of the run before, which is the latest until this one's has been ingested. */
  previous?: number
  /** Absent while the gateway starts. */
  session?: string | null
  ending?: Ending
}

interface Script {
  /** Null until the user types, and so long the starter follows the servers. */
  draft: string | null
  run: Run | null
}

export const useScript = create<Script>()(
  persist((): Script => ({ draft: null, run: null }), {
    name: 'sluice.gateway',
    partialize: ({ draft }) => ({ draft }),
  }),
)

export const isRunning = (run: Run | null): run is Run => run !== null && run.ending === undefined

function endingOf(text: string | null): Ending {
  if (text === null) return { kind: 'stopped' }
  const result = new Json(text)
  const content = result.get('content')
  const message = content?.size ? content.at(0).get('text')?.string : undefined
  if (result.get('isError')?.text !== 'true' || message === undefined) return { kind: 'result', result }
  const line = Number(/^.*?\bline (\d+)/i.exec(message)?.[1])
  return { kind: 'error', message, fault: line > 0 ? { line, message } : undefined }
}

function update(id: string, changes: Partial<Run>): void {
  const { run } = useScript.getState()
  if (run?.id === id && isRunning(run)) useScript.setState({ run: { ...run, ...changes } })
}

export async function latestRunIn(session: string): Promise<CallRow | undefined> {
  const query = { session, filter: filterTerm('tool', 'execute'), descending: true }
  return (await rpc.call('calls.page', { query, offset: 0, limit: 1 })).rows[0]
}

async function perform({ id, script }: Run): Promise<Ending> {
  if (useGateway.getState().status?.state !== 'running') {
    const { state } = await startGateway()
    if (state !== 'running') return { kind: 'refused', message: 'The gateway could not start.' }
  }
  const known = useGateway.getState().status?.session
  // A script runs even if the store is in trouble.
  if (known) update(id, { previous: (await latestRunIn(known).catch(() => undefined))?.id })
  const { run } = useScript.getState()
  if (run?.id !== id || !isRunning(run)) return { kind: 'stopped' }
  const text = rpc.call('gateway.run', { id, script })
  // Asked after the run, which opens the session if it is the first to need it.
  attempt(rpc.call('gateway.status', {}).then(({ session }) => noteSession(id, session)))
  return endingOf(await text)
}

function noteSession(id: string, session: string | null): void {
  useScript.setState(({ run }) => ({ run: run?.id === id ? { ...run, session } : run }))
}

export function runScript(): void {
  const { draft, run: last } = useScript.getState()
  if (isRunning(last)) return
  const script = draft ?? starterFor(useGateway.getState().status?.servers ?? [])
  const run = { id: crypto.randomUUID(), script }
  useScript.setState({ run })
  perform(run).then(
    (ending) => update(run.id, { ending }),
    (error: unknown) => update(run.id, { ending: { kind: 'refused', message: messageOf(error) } }),
  )
}

export function stopScript(): void {
  const { run } = useScript.getState()
  if (!isRunning(run)) return
  attempt(
    rpc.call('gateway.cancel', { id: run.id }).then(() => update(run.id, { ending: { kind: 'stopped' } })),
  )
}
