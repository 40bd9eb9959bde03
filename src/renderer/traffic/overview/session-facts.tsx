import {
  formatBytes,
  formatCommand,
  formatDate,
  formatDuration,
  formatState,
  formatTime,
  plural,
} from '../../../shared/format.ts'
import type { PeerInfo, SessionDetail } from '../../../shared/model.ts'
import { Banner } from '../../components/banner.tsx'
import { Facts } from '../../components/facts.tsx'
import { endedBadly } from '../sessions/session-state.tsx'

const peer = (info: PeerInfo | null) => info && `${info.name} ${info.version ?? ''}`
const mono = (text: string | null) => text && <span className="mono">{text}</span>
const moment = (at: number) => `${formatDate(at)} ${formatTime(at).slice(0, 8)}`

function Trouble({ session }: { session: SessionDetail }) {
  const { ending } = session
  if (!ending || !endedBadly(session)) return null
  if (ending.reason === 'spawn-failed')
    return (
      <Banner tone="error">
        <strong>The server did not start.</strong>
        <p className="as-written">{ending.message}</p>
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
  const { startedAt, endedAt, calls, errors, noise } = session
  return (
    <div className="scroller padded blocks session-facts">
      <Trouble session={session} />
      {noise > 0 && (
        <Banner tone="warning">
          {plural(noise, 'line')} on the protocol stream held no message. A server should log to stderr, since
          stray stdout can break a client.
        </Banner>
      )}
      <Facts
        facts={{
          Command: mono(session.command && formatCommand(session.command)),
          Folder: mono(session.cwd),
          Client: peer(session.clientInfo) ?? session.client,
          Server: peer(session.serverInfo),
          Protocol: session.protocolVersion && `${session.protocolVersion} over ${session.transport}`,
          Started: moment(startedAt),
          Ended:
            endedAt && `${formatState(session)}, after ${formatDuration(Math.max(0, endedAt - startedAt))}`,
          Traffic: `${plural(calls, 'call')}${errors > 0 ? `, ${errors} failed` : ''}, ${formatBytes(session.bytes)}`,
          Secrets: session.redacted ? 'Removed before recording' : null,
          PATH: mono(session.path),
        }}
      />
    </div>
  )
}
