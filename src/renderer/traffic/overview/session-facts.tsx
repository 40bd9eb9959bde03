import { joinCommand } from '../../../shared/command-line.ts'
import {
  formatBytes,
  formatDate,
  formatDuration,
  formatState,
  formatTime,
  plural,
} from '../../../shared/format.ts'
import type { PeerInfo, SessionDetail } from '../../../shared/model.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { Banner } from '../../components/banner.tsx'
import { Facts } from '../../components/facts.tsx'
import { SignIn } from '../../sign-in/sign-in.tsx'
import { endedBadly } from '../sessions/session-state.tsx'

const TRANSPORT_NAMES = { stdio: 'stdio', http: 'Streamable HTTP', sse: 'HTTP+SSE' }

const peer = (info: PeerInfo | null) => info && `${info.name} ${info.version ?? ''}`
const mono = (text: string | null) => text && <pre>{text}</pre>
const moment = (at: number) => `${formatDate(at)} ${formatTime(at).slice(0, 8)}`

/** One folder a line. A Windows PATH has colons inside its folders. */
const pathLines = (path: string) => path.split(/;|^[a-z]:\\/i.test(path) ? ';' : ':').join('\n')

function Trouble({ session }: { session: SessionDetail }) {
  const { ending, path } = session
  if (!ending || !endedBadly(session)) return null
  if (ending.reason === 'spawn-failed')
    return (
      <Banner tone="error">
        <strong>The server did not start.</strong>
        <pre>{path ? ending.message.replace(path, () => `\n${pathLines(path)}`) : ending.message}</pre>
      </Banner>
    )
  return (
    <Banner tone="error">
      {ending.reason === 'lost'
        ? 'The recording process was killed. What passed until then is here.'
        : `The server ended with ${formatState(session)}. The end of its log may say why.`}
    </Banner>
  )
}

export function SessionFacts({ session }: { session: SessionDetail }) {
  const { startedAt, endedAt, ending, calls, errors, noise, path, upstream } = session
  const why = ending?.reason === 'closed' ? `. ${ending.message}` : ''
  const hasRun = ending?.reason !== 'spawn-failed'
  return (
    <div className="scroller padded blocks session-facts">
      <Trouble session={session} />
      {noise > 0 && (
        <Banner tone="warning">
          {plural(noise, 'line')} on the protocol stream held no message.
          {session.command && ' A server should log to stderr, since stray stdout can break a client.'}
        </Banner>
      )}
      <Facts
        facts={{
          Upstream: mono(upstream),
          'Local URL': mono(session.listener),
          'Sign-in':
            upstream && !upstream.includes(REDACTED) ? (
              <SignIn owner={{ url: upstream }} sessionName={session.name} />
            ) : null,
          Command: mono(session.command && joinCommand(session.command)),
          Folder: mono(session.cwd),
          Client: peer(session.clientInfo) ?? session.client,
          Server: peer(session.serverInfo),
          Protocol:
            session.protocolVersion &&
            `${session.protocolVersion} over ${TRANSPORT_NAMES[session.transport]}`,
          Started: moment(startedAt),
          Ended:
            hasRun && endedAt
              ? `${formatState(session)}, after ${formatDuration(Math.max(0, endedAt - startedAt))}${why}`
              : null,
          Traffic: `${plural(calls, 'call')}${errors > 0 ? `, ${errors} failed` : ''}, ${formatBytes(session.bytes)}`,
          Secrets: session.redacted ? 'Removed before recording' : null,
          PATH: path && (hasRun || !ending.message.includes(path)) ? mono(pathLines(path)) : null,
        }}
      />
    </div>
  )
}
