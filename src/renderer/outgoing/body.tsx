// Bytes from or for a service: as JSON, text, inert media, protobuf fields or a hex dump, and never as markup.
import { useMemo, useState } from 'react'
import { formatBytes } from '../../shared/format.ts'
import type { Bytes } from '../../shared/outgoing/bytes.ts'
import { Banner } from '../components/banner.tsx'
import { LongText } from '../components/gradual.tsx'
import { Json } from '../components/json.ts'
import { RevealButton } from '../components/secrets.tsx'
import { Block } from '../traffic/preview/block.tsx'
import { MediaBlock, TextBlock } from '../traffic/preview/content.tsx'
import { hexDump, sizeOf, starred } from './binary.ts'
import { fieldsIn } from '../../shared/outgoing/protobuf.ts'
import { firstBytes } from '../../shared/outgoing/strings.ts'

const MOST_SHOWN_BYTES = 262_144
const FIRST_CHARACTERS = 4000

interface Props {
  kind: string
  bytes: Bytes
}

export function CutNotice({ what, size }: { what: string; size: number | undefined }) {
  if (size === undefined) return null
  return (
    <Banner tone="warning">
      The {what} was {formatBytes(size)}, and only its start was kept.
    </Banner>
  )
}

export function BinaryBlock({ kind, bytes, isProtobuf = false }: Props & { isProtobuf?: boolean }) {
  const [isRevealed, setRevealed] = useState(false)
  const [wantsHex, setWantsHex] = useState(false)
  const { shown, secrets, fields } = useMemo(() => {
    const exact = firstBytes(bytes, MOST_SHOWN_BYTES)
    const masked = starred(exact)
    const chosen = isRevealed ? exact : masked.bytes
    return { shown: chosen, secrets: masked.secrets, fields: isProtobuf ? fieldsIn(chosen) : undefined }
  }, [bytes, isRevealed, isProtobuf])
  const isHex = wantsHex || fields === undefined
  const text = useMemo(() => (isHex ? hexDump(shown) : fields.trimEnd()), [isHex, shown, fields])
  const size = sizeOf(bytes)
  const note = [
    formatBytes(size),
    isHex ? 'binary' : 'protobuf',
    ...(shown.length < size ? [`the first ${formatBytes(shown.length)} shown`] : []),
  ]
  const controls = (
    <>
      <RevealButton count={secrets} revealed={isRevealed} onToggle={() => setRevealed(!isRevealed)} />
      {fields && (
        <button type="button" className="link" onClick={() => setWantsHex(!wantsHex)}>
          {wantsHex ? 'Show as fields' : 'Show as hex'}
        </button>
      )}
    </>
  )
  return (
    <Block kind={kind} note={note.join(' · ')} control={controls} copy={text}>
      <pre className={isHex ? 'hex-dump' : undefined} tabIndex={isHex ? 0 : undefined}>
        {text === '' ? (
          <span className="faint">Empty</span>
        ) : (
          <LongText text={text} first={FIRST_CHARACTERS} />
        )}
      </pre>
    </Block>
  )
}

export function BodyBlock({ kind, bytes, type = '' }: Props & { type?: string }) {
  const text = useMemo(() => typeof bytes === 'string' && new Json(JSON.stringify(bytes)), [bytes])
  if (text) return <TextBlock kind={kind} note={type.split(';')[0]} value={text} first={FIRST_CHARACTERS} />
  if (typeof bytes !== 'string' && /^(image|audio)\//i.test(type))
    return <MediaBlock base64={bytes.base64} mimeType={type} />
  return <BinaryBlock kind={kind} bytes={bytes} isProtobuf={/proto/i.test(type)} />
}
