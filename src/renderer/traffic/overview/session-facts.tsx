import { joinCommand } from '../../../shared/command-line.ts'
import {
  formatBytes,
  formatCount,
  formatDuration,
  formatMoment,
  formatState,
  pathLines,
  plural,
} from '../../../shared/format.ts'
import type { PeerInfo, SessionDetail } from '../../../shared/model.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { Banner } from '../../components/banner.tsx'
import { Facts } from '../../components/facts.tsx'
import { SignIn } from '../../sign-in/sign-in.tsx'
import { sessionTitle, useSession } from '../../state/sessions.ts'
import { selectSession } from '../view.ts'

const TRANSPORT_NAMES = { stdio: 'stdio', http: 'Streamable HTTP', sse: 'HTTP+SSE' }

const peer = (info: PeerInfo | null) => info && `${info.name} ${info.version ?? ''}`
const mono = (text: string | null) => text && <pre>{text}</pre>
/** What is wrong with the recording. Diagnosis tells what is wrong with the traffic. */
function Shortcomings({ session: { gaps, ending, capture } }: { session: SessionDetail }) {
  return (
    <>
      {ending?.reason === 'lost' && (
        <Banner tone="warning">The recording process was killed. What passed until then is here.</Banner>
      )}
      {capture?.problem && (
        <Banner tone="warning">
          <strong>Outgoing calls may be missing.</strong> {capture.problem}
        </Banner>
      )}
      {gaps > 0 && (
        <Banner tone="warning">
          <strong>This recording has {plural(gaps, 'gap')}.</strong> Some traffic passed but is not here. The
          log says where and why.
        </Banner>
      )}
    </>
  )
}

function Original({ id }: { id: string }) {
  const session = useSession(id)
  if (!session) return 'A session that is not here'
  return (
    <button type="button" className="link" onClick={() => selectSession(id)}>
      {sessionTitle(session)}, {formatMoment(session.startedAt)}
    </button>
  )
}

export function SessionFacts({ session }: { session: SessionDetail }) {
  const { startedAt, endedAt, ending, calls, errors, outgoing, path, upstream, capture } = session
  const why = ending?.reason === 'closed' ? `. ${ending.message}` : ''
  const hasRun = ending?.reason !== 'spawn-failed'
  return (
    <div className="scroller padded blocks session-facts" tabIndex={0}>
      <Shortcomings session={session} />
      <Facts
        facts={{
          'Replay of': session.replayOf ? <Original id={session.replayOf} /> : null,
          Upstream: mono(upstream),
          'Local URL': mono(session.listener),
          'Sign-in':
            upstream && !session.imported && !upstream.includes(REDACTED) ? (
              <SignIn owner={{ url: upstream }} sessionName={session.name} />
            ) : null,
          Command: mono(session.command && joinCommand(session.command)),
          'Working directory': mono(session.cwd),
          'Policy file': mono(session.policyFile ?? null),
          Client: peer(session.clientInfo) ?? session.client,
          Server: peer(session.serverInfo),
          Protocol:
            session.protocolVersion &&
            `${session.protocolVersion} over ${TRANSPORT_NAMES[session.transport]}`,
          Started: formatMoment(startedAt),
          Ended:
            hasRun && endedAt
              ? `${formatState(session)}, after ${formatDuration(Math.max(0, endedAt - startedAt))}${why}`
              : null,
          Traffic: `${plural(calls, 'call')}${errors > 0 ? `, ${errors} failed` : ''}${outgoing > 0 ? `, ${formatCount(outgoing)} outgoing` : ''}, ${formatBytes(session.bytes)}`,
          'Outgoing calls': capture && (
            <>
              Recorded
              {capture.tcp.map((spec) => (
                <p key={spec} className="mono">
                  {spec}
                </p>
              ))}
            </>
          ),
          Secrets: session.redacted ? `Removed before ${session.imported ? 'sharing' : 'recording'}` : null,
          PATH: path && hasRun ? mono(pathLines(path)) : null,
        }}
      />
    </div>
  )
}
