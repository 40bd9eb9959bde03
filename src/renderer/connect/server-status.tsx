import { CircleCheck, CircleDashed, CircleX } from 'lucide-react'
import type { FoundServer } from '../../shared/clients.ts'
import { useSession } from '../state/sessions.ts'
import { showSession } from '../traffic/jumps.ts'
import { useClients } from './state.ts'

function show(id: string): void {
  useClients.setState({ change: null })
  showSession(id)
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
  const fault =
    session?.ending?.reason === 'spawn-failed'
      ? 'Could not start'
      : session?.findings.error
        ? 'Has a problem'
        : undefined
  return (
    <span className="line">
      <span className="line toned strong" data-tone={fault ? 'error' : 'ok'}>
        {fault ? <CircleX /> : <CircleCheck />}
        {fault ?? 'Traffic seen'}
      </span>
      {session && (
        <button
          type="button"
          className="link"
          aria-label={`Show the session of ${server.name}`}
          onClick={() => show(session.id)}
        >
          Show
        </button>
      )}
    </span>
  )
}
