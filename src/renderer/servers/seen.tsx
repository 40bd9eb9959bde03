import type { Sighting } from '../../shared/catalogue.ts'
import { formatDate, formatTime } from '../../shared/format.ts'
import { useSession } from '../state/sessions.ts'
import { showSighting } from './actions.ts'

/** When and where a server said something, as a link to the call. */
export function Seen({ seen }: { seen: Sighting }) {
  const session = useSession(seen.session)
  return (
    <button
      type="button"
      className="link clipped"
      title={`Show the call, in session ${seen.session}`}
      onClick={() => showSighting(seen)}
    >
      Seen {formatDate(seen.at)} {formatTime(seen.at).slice(0, 5)} by{' '}
      {session?.label ?? session?.client ?? `session ${seen.session}`}
    </button>
  )
}
