import { Activity, Repeat2, Server } from 'lucide-react'
import { formatClock, formatTime, plural } from '../../shared/format.ts'
import { ActionButton } from '../components/action-button.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { PickList } from '../components/pick-list.tsx'
import { Placeholder } from '../components/placeholder.tsx'
import { ListScreen, EmptyScreen } from '../components/screen.tsx'
import { showScreen } from '../state/navigation.ts'
import { useSession } from '../state/sessions.ts'
import { DraftView, standingOfDraft } from './draft-view.tsx'
import { PlayerView, RUN_STATES } from './player-view.tsx'
import './replay.css'
import { useIgnored, useReplays, type Draft, type Player } from './state.ts'
import { Verdict } from './verdict.tsx'

function DraftLine({ draft }: { draft: Draft }) {
  const standing = standingOfDraft(draft, useIgnored(draft.server))
  return (
    <>
      <div className="line">
        <span className="clipped grow">{spellHidden(draft.name ?? draft.method)}</span>
        <span className="small soft">
          {draft.recorded ? formatTime(draft.recorded.startedAt).slice(0, 5) : 'new'}
        </span>
      </div>
      <div className="line small soft">
        <span className="clipped grow">{spellHidden(draft.server)}</span>
        {standing && <Verdict standing={standing} />}
      </div>
    </>
  )
}

function PlayerLine({ player: { server, session, calls, run } }: { player: Player }) {
  const startedAt = useSession(session)?.startedAt
  return (
    <>
      <div className="clipped">{spellHidden(server)}</div>
      <div className="line small soft">
        <span className="clipped grow">
          {calls ? plural(calls.length, 'call') : startedAt && formatClock(startedAt)}
        </span>
        {run && RUN_STATES[run.state].toLowerCase()}
      </div>
    </>
  )
}

export function ReplayScreen() {
  const replays = useReplays((state) => state.replays)
  const current = useReplays((state) => state.replays.find(({ id }) => id === state.current))
  if (!current)
    return (
      <EmptyScreen title="Replays">
        <Placeholder icon={Repeat2} title="No replays yet">
          <p>
            In Traffic, choose Replay on a call or a session to send it again and see what has changed. To
            write a new call, choose a tool, a prompt or a resource in Servers.
          </p>
          <div className="button-row">
            <ActionButton
              look="primary"
              action={{ label: 'Choose a call', icon: Activity, run: () => showScreen('traffic') }}
            />
            <ActionButton
              action={{ label: 'Choose a tool', icon: Server, run: () => showScreen('servers') }}
            />
          </div>
        </Placeholder>
      </EmptyScreen>
    )
  return (
    <ListScreen
      title="Replays"
      className="replays"
      list={
        <PickList
          label="Replays"
          items={replays.toSorted((a, b) => a.kind.localeCompare(b.kind))}
          selected={current}
          keyOf={({ id }) => id}
          headingOf={({ kind }) => (kind === 'draft' ? 'Calls' : 'Sessions')}
          onSelect={({ id }) => useReplays.setState({ current: id })}
        >
          {(each) => (each.kind === 'draft' ? <DraftLine draft={each} /> : <PlayerLine player={each} />)}
        </PickList>
      }
    >
      {current.kind === 'draft' ? (
        <DraftView key={current.id} draft={current} />
      ) : (
        <PlayerView key={current.id} player={current} />
      )}
    </ListScreen>
  )
}
