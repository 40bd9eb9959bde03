// Which of the client's calls made a server ask for something. No message says so.
import type { CallRow, Parent } from '../../shared/model.ts'

const ASKING = new Set(['sampling/createMessage', 'elicitation/create', 'roots/list'])
const WORKING = new Set(['tools/call', 'prompts/get', 'resources/read', 'tasks/result'])

type Candidate = Pick<CallRow, 'id' | 'method' | 'status'> & {
  links: { channel?: number } | null
}

const newestOf = (calls: Candidate[]) => calls.reduce((newest, call) => Math.max(newest, call.id), 0)

/** The call whose HTTP response is `channel`, or else the newest that the server is working on. */
export function parentOf(
  method: string,
  channel: number | undefined,
  clientsCalls: Iterable<Candidate>,
): Parent | null {
  if (!ASKING.has(method)) return null
  const open = [...clientsCalls].filter((call) => call.status === 'pending')
  const carriers = channel ? open.filter((call) => call.links?.channel === channel) : []
  const candidates = carriers.length > 0 ? carriers : open.filter((call) => WORKING.has(call.method))
  if (candidates.length === 0) return null
  return {
    id: newestOf(candidates),
    basis: candidates.length > 1 ? 'uncertain' : carriers.length > 0 ? 'exact' : 'inferred',
  }
}

const IDLE = new Set(['ping', 'subscriptions/listen'])

/** Any request may make a server call a service, though a tool call is likelier than a listing beside it. */
export function parentOfOutgoing(clientsCalls: Iterable<Candidate>, isGuess: boolean): Parent | null {
  const open = [...clientsCalls].filter(({ status, method }) => status === 'pending' && !IDLE.has(method))
  const working = open.filter(({ method }) => WORKING.has(method))
  if (open.length === 0) return null
  return {
    id: newestOf(working.length > 0 ? working : open),
    basis: isGuess || open.length > 1 ? 'uncertain' : 'inferred',
  }
}
