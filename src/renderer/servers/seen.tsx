import type { Sighting } from '../../shared/catalogue.ts'
import { formatMoment } from '../../shared/format.ts'
import { useSession } from '../state/sessions.ts'
import { attempt } from '../state/toast.ts'
import { showCall } from '../traffic/jumps.ts'

/** When and where a server said something, as a link to the call. */
export function Seen({ seen }: { seen: Sighting }) {
  const session = useSession(seen.session)
  return (
    <button
      type="button"
      className="link clipped"
      title={`Show the call, in session ${seen.session}`}
      onClick={() => attempt(showCall(seen.call))}
    >
      Seen {formatMoment(seen.at)} by {session?.label ?? session?.client ?? `session ${seen.session}`}
    </button>
  )
}
