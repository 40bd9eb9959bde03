import { CircleCheck, CircleDashed, CircleX } from 'lucide-react'
import type { FoundServer } from '../../shared/clients.ts'
import { showScreen } from '../state/navigation.ts'
import { useSession } from '../state/sessions.ts'
import { selectSession, setFilter } from '../traffic/view.ts'
import { useClients } from './state.ts'

function showSession(id: string): void {
  useClients.setState({ change: null })
  setFilter('')
  selectSession(id)
  showScreen('traffic')
}

export function ServerStatus({ server }: { server: FoundServer }) {
  const session = useSession(server.session)
  if (!server.wrapped)
    return <span className="faint">{server.obstacle === null ? 'Not connected' : 'Cannot be connected'}</span>
  if (server.session === null)
    return (
      <span className="line soft">
        <CircleDashed />
        {server.disabled ? 'Ready for when it is on' : 'Waiting for traffic'}
      </span>
    )
  const hasFailed = session?.ending?.reason === 'spawn-failed'
  return (
    <span className="line">
      <span className="line toned strong" data-tone={hasFailed ? 'error' : 'ok'}>
        {hasFailed ? <CircleX /> : <CircleCheck />}
        {hasFailed ? 'Could not start' : 'Traffic seen'}
      </span>
      {session && (
        <button
          type="button"
          className="link"
          aria-label={`Show the session of ${server.name}`}
          onClick={() => showSession(session.id)}
        >
          Show
        </button>
      )}
    </span>
  )
}
