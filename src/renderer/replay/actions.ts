import {
  Activity,
  ArrowLeft,
  ListRestart,
  Pause,
  Pencil,
  Play,
  Repeat2,
  RotateCcw,
  Send,
  Square,
  StepForward,
  Undo2,
  X,
} from 'lucide-react'
import type { CallQuery } from '../../shared/api.ts'
import type { ListKind } from '../../shared/catalogue.ts'
import type { CallRow, SessionRow } from '../../shared/model.ts'
import type { Json } from '../components/json.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { attempt, offerUndo } from '../state/toast.ts'
import { showCall } from '../traffic/jumps.ts'
import { cancel, compose, openRecorded, send } from './drafts.ts'
import { control, openMatching, openSession } from './players.ts'
import {
  change,
  forget,
  isUnderWay,
  replayOf,
  useReplays,
  type Draft,
  type Player,
  type Replay,
} from './state.ts'

async function sendAsRecorded(call: CallRow): Promise<void> {
  const draft = replayOf((await openRecorded(call)).id)
  if (draft?.kind === 'draft') await send(draft, draft.original)
}

/** A request that the server made has nobody to go to, and the handshake belongs to its connection. */
export function resendActions(call: CallRow): Action[] {
  if (call.requester === 'server' || call.method === 'initialize') return []
  return [
    { label: 'Replay', icon: Repeat2, key: SHORTCUTS.replay.key, run: () => attempt(sendAsRecorded(call)) },
    {
      label: 'Edit and replay',
      icon: Pencil,
      key: SHORTCUTS.edit.key,
      run: () => attempt(openRecorded(call)),
    },
  ]
}

export const replaySession = ({ id, name }: Pick<SessionRow, 'id' | 'name'>): Action => ({
  label: 'Replay the session',
  icon: ListRestart,
  run: () => openSession(name, id),
})

export const replayMatching = (query: CallQuery): Action => ({
  label: 'Replay the matching calls',
  icon: ListRestart,
  run: () => attempt(openMatching(query)),
})

const COMPOSE_LABELS: Record<ListKind, string> = {
  tools: 'Call it',
  prompts: 'Get it',
  resources: 'Read it',
  resourceTemplates: 'Read it',
}

export const composeCall = (server: string, list: ListKind, name: string, definition: Json): Action => ({
  label: `${COMPOSE_LABELS[list]}…`,
  icon: Send,
  key: SHORTCUTS.edit.key,
  run: () => compose(server, list, name, definition),
})

export const showInTraffic = (label: string, id: number): Action => ({
  label,
  icon: Activity,
  run: () => attempt(showCall(id)),
})

export const sendDraft = (draft: Draft): Action =>
  draft.sending
    ? { label: 'Cancel the call', icon: Square, key: SHORTCUTS.stop.key, run: () => cancel(draft) }
    : { label: 'Send', icon: Send, key: SHORTCUTS.send.key, run: () => attempt(send(draft)) }

export const resetDraft = (draft: Draft): Action => ({
  label: 'Discard the changes',
  icon: Undo2,
  run() {
    change(draft, { text: draft.original })
    offerUndo('Discarded the changes', () => change(draft, { text: draft.text }))
  },
})

export function playerActions(player: Player): Record<'play' | 'step' | 'stop' | 'reset', Action> {
  const act = (action: 'play' | 'pause' | 'step' | 'stop') => () => attempt(control(player, { action }))
  const { key } = SHORTCUTS.replay
  const label = player.run && !isUnderWay(player.run) ? 'Play again' : 'Play'
  return {
    play:
      player.run?.state === 'playing'
        ? { label: 'Pause', icon: Pause, key, run: act('pause') }
        : { label, icon: Play, key, run: act('play') },
    step: { label: 'Step', icon: StepForward, key: SHORTCUTS.stepOn.key, run: act('step') },
    stop: { label: 'Stop', icon: Square, key: SHORTCUTS.stop.key, run: act('stop') },
    reset: {
      label: 'Clear the results',
      icon: RotateCcw,
      run: () => change(player, { run: undefined, results: new Map(), selected: undefined }),
    },
  }
}

export const closeReplay = (replay: Replay): Action => ({
  label: replay.kind === 'player' && isUnderWay(replay.run) ? 'Stop and close' : 'Close',
  icon: X,
  run() {
    if (replay.kind === 'draft') cancel(replay)
    else attempt(control(replay, { action: 'stop' }))
    forget(replay)
  },
})

function ownActions(replay: Replay): Action[] {
  if (replay.kind === 'player') {
    const { play, step, stop, reset } = playerActions(replay)
    // A key that is held down must not go on into a second run.
    if (replay.run && !isUnderWay(replay.run)) return [{ ...play, key: undefined }, reset]
    return [play, step, ...(replay.run ? [stop] : [])]
  }
  const { recorded, text, original } = replay
  return [
    sendDraft(replay),
    {
      label: recorded ? 'Back to Traffic' : 'Back to Servers',
      icon: ArrowLeft,
      key: SHORTCUTS.close.key,
      run: () => showScreen(recorded ? 'traffic' : 'servers'),
    },
    ...(text === original ? [] : [resetDraft(replay)]),
    ...(recorded ? [showInTraffic('Show the recorded call', recorded.call)] : []),
  ]
}

export function replayScreenActions(): ActionGroup[] {
  const replay = replayOf(useReplays.getState().current)
  return replay ? [{ title: 'This replay', actions: [...ownActions(replay), closeReplay(replay)] }] : []
}
