import { Download } from 'lucide-react'
import { formatBytes, formatTime } from '../../../shared/format.ts'
import type { CallDetail, FrameBody } from '../../../shared/model.ts'
import { rpc } from '../../api/connection.ts'
import { CopyButton } from '../../components/copy-button.tsx'
import { LongText } from '../../components/gradual.tsx'
import { IconButton } from '../../components/icon-button.tsx'
import { attempt } from '../../state/toast.ts'
import { Block } from '../preview/block.tsx'
import { Omitted } from './omitted.tsx'
import { senderOf } from './sender.ts'

const LINE_ENDINGS = { '\n': '\\n', '\r\n': '\\r\\n', '': 'no line ending' }
/** These frames hold what Sluice decoded, and not the protocol's own bytes. */
const OUTGOING_TITLES: Partial<Record<FrameBody['kind'], string>> = {
  outgoing: 'As recorded at its start',
  'outgoing-end': 'As recorded at its end',
}

async function saveFrame({ id, seq, kind }: FrameBody): Promise<void> {
  const binary = atob(await rpc.call('frames.bytes', { id }))
  const bytes = new Uint8Array(binary.length)
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at)
  const link = document.createElement('a')
  link.href = URL.createObjectURL(new Blob([bytes], { type: 'application/json' }))
  link.download = `${kind}-${seq}.json`
  link.click()
  URL.revokeObjectURL(link.href)
}

function RawFrame({ frame }: { frame: FrameBody }) {
  const saveLabel = frame.secrets > 0 ? 'Save the exact bytes, secrets included' : 'Save the exact bytes'
  const ending = frame.truncated
    ? 'cut short'
    : !OUTGOING_TITLES[frame.kind] && LINE_ENDINGS[frame.lineEnding]
  return (
    <article className="card block" aria-label={`Frame ${frame.seq}`}>
      <header>
        <span className="strong">
          {OUTGOING_TITLES[frame.kind] ?? `${frame.kind} from ${senderOf(frame.from)}`}
        </span>
        <span className="grow clipped faint">
          frame {frame.seq} · {formatTime(frame.at)} · {formatBytes(frame.bytes)}
        </span>
        <CopyButton label={frame.truncated ? 'Copy the part shown' : 'Copy the text'} text={frame.text} />
        <IconButton action={{ label: saveLabel, icon: Download, run: () => attempt(saveFrame(frame)) }} />
      </header>
      <pre className="raw-text">
        <LongText text={frame.text} />
        {ending && <span className="tag line-ending">{ending}</span>}
      </pre>
    </article>
  )
}

/** A note never passed between the peers, so it has no bytes to save. */
function Note({ frame }: { frame: FrameBody }) {
  return (
    <Block kind="Note from Sluice" note={`${formatTime(frame.at)} · not part of the traffic`}>
      <p className="as-written">{frame.text}</p>
    </Block>
  )
}

export function RawTab({ detail }: { detail: CallDetail }) {
  return (
    <div className="scroller padded blocks">
      {detail.frames.map((frame) =>
        frame.kind === 'note' ? (
          <Note key={frame.id} frame={frame} />
        ) : (
          <RawFrame key={frame.id} frame={frame} />
        ),
      )}
      <Omitted count={detail.omittedFrames} />
    </div>
  )
}
