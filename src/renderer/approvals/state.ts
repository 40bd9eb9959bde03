// The calls that wait for a person, and those that did.
import { create } from 'zustand'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { isConnected, onEpoch, rpc } from '../api/connection.ts'
import { showToast } from '../state/toast.ts'
import { keeperOf, outcomeOf } from './wording.ts'

export type HoldForm = 'edit' | 'answer' | 'deny' | 'always-deny'

interface Holds {
  /** Null until the first list arrives. */
  holds: ShownHold[] | null
  error: string | undefined
  /** Oldest first. */
  waiting: ShownHold[]
  /** The one in the bar. It stays there until it is decided or the user steps on. */
  current: string | undefined
  folded: boolean
  /** Outlives its hold, so that what was typed does not vanish with it. */
  form: { kind: HoldForm; hold: ShownHold } | null
  /** On the Approvals screen. */
  selected: string | undefined
}

export const useHolds = create<Holds>(() => ({
  holds: null,
  error: undefined,
  waiting: [],
  current: undefined,
  folded: false,
  form: null,
  selected: undefined,
}))

function setHolds(holds: ShownHold[]): void {
  const waiting = holds.filter(({ status }) => status === 'pending').sort((a, b) => a.createdAt - b.createdAt)
  useHolds.setState(({ current, folded }) => ({
    holds,
    waiting,
    error: undefined,
    current: waiting.some(({ id }) => id === current) ? current : waiting[0]?.id,
    folded: folded && waiting.length > 0,
  }))
}

export function loadHolds(): void {
  rpc.call('holds.list', {}).then(setHolds, (error: unknown) => {
    if (isConnected()) useHolds.setState({ error: messageOf(error) })
  })
}

export async function decide(id: string, decision: Input<'holds.decide'>['decision']): Promise<void> {
  const decided = await rpc.call('holds.decide', { id, decision })
  if (decided.scope === 'always')
    showToast(`${outcomeOf(decided).label}. To take that back, change ${keeperOf(decided)}.`)
  const { holds } = useHolds.getState()
  if (holds) setHolds(holds.map((hold) => (hold.id === id && hold.status === 'pending' ? decided : hold)))
}

export const timeOf = (hold: ShownHold): number => hold.decidedAt ?? hold.createdAt

/** The rows of the Approvals screen, and the one that is open. */
export function listedHolds({ holds, waiting, selected }: Holds) {
  const settled = (holds ?? [])
    .filter(({ status }) => status !== 'pending')
    .sort((a, b) => timeOf(b) - timeOf(a))
  return {
    rows: [...waiting, ...settled],
    shown: holds?.find(({ id }) => id === selected) ?? settled[0] ?? waiting[0],
  }
}

/** False if it no longer waits. */
export function showInBar(id: string): boolean {
  const waits = useHolds.getState().waiting.some((hold) => hold.id === id)
  if (waits) useHolds.setState({ current: id, folded: false })
  return waits
}

export function stepThroughWaiting(step: 1 | -1): void {
  const { waiting, current } = useHolds.getState()
  const next = waiting.at((waiting.findIndex(({ id }) => id === current) + step) % waiting.length)
  if (next) showInBar(next.id)
}

export function syncHolds(): void {
  onEpoch(loadHolds)
  rpc.listen((message) => {
    if (message.event === 'holds') setHolds(message.data)
  })
}
