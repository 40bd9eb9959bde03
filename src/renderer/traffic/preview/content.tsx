// MCP's content blocks. All of it comes from a peer, so it is shown as text or as inert media.
import { useState } from 'react'
import { formatBytes } from '../../../shared/format.ts'
import { LongList, LongText } from '../../components/gradual.tsx'
import { JsonTree } from '../../components/json-tree.tsx'
import type { Json } from '../../components/json.ts'
import { Block } from './block.tsx'

const MEDIA_TYPE = /^(image|audio)\/[\w.+-]+/i
/** In pixels. An image smaller than this is enlarged. */
const TINY_IMAGE = 48

const joined = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(' · ')

export function JsonBlock({ kind, value }: { kind: string; value: Json }) {
  return (
    <Block kind={kind} copy={value.text}>
      <JsonTree value={value} />
    </Block>
  )
}

interface TextProps {
  kind?: string
  note?: string
  value: Json
  /** How many characters are shown at first. */
  first?: number
}

export function TextBlock({ kind = 'Text', note, value, first }: TextProps) {
  const [unfolded, setUnfolded] = useState(true)
  const toggle = value.embedded && (
    <button type="button" className="link" onClick={() => setUnfolded(!unfolded)}>
      {unfolded ? 'Show as text' : 'Show as JSON'}
    </button>
  )
  return (
    <Block kind={kind} note={note} control={toggle} copy={value.display}>
      {value.embedded && unfolded ? (
        <JsonTree value={value.embedded} />
      ) : (
        <pre>
          {value.display === '' ? (
            <span className="faint">Empty</span>
          ) : (
            <LongText text={value.display} first={first} />
          )}
        </pre>
      )}
    </Block>
  )
}

export function MediaBlock({
  base64,
  mimeType = '',
  uri,
}: {
  base64: string
  mimeType?: string
  uri?: string
}) {
  const [size, setSize] = useState<{ width: number; height: number }>()
  const [undecodable, setUndecodable] = useState<string>()
  const [type, family] = MEDIA_TYPE.exec(mimeType.toLowerCase()) ?? []
  const note = joined(
    uri,
    mimeType,
    size && `${size.width} × ${size.height}`,
    formatBytes(Math.floor(base64.length * 0.75)),
  )
  if (type === undefined) return <Block kind="Binary data" note={note} copy={base64} />
  const media = { src: `data:${type};base64,${base64}`, onError: () => setUndecodable(base64) }
  return (
    <Block kind={family === 'image' ? 'Image' : 'Audio'} note={note}>
      {undecodable === base64 ? (
        <p className="soft">This is not valid {type}. Raw has the bytes.</p>
      ) : family === 'image' ? (
        <img
          {...media}
          className="preview-image"
          alt={`Content of type ${type}`}
          data-tiny={(size && Math.max(size.width, size.height) < TINY_IMAGE) || undefined}
          onLoad={({ currentTarget }) =>
            setSize({ width: currentTarget.naturalWidth, height: currentTarget.naturalHeight })
          }
        />
      ) : (
        <audio {...media} controls />
      )}
    </Block>
  )
}

export function Resource({ value }: { value: Json }) {
  const [uri, mimeType, blob] = ['uri', 'mimeType', 'blob'].map((key) => value.get(key)?.string)
  const text = value.get('text')
  if (text) return <TextBlock kind="Resource" note={joined(uri, mimeType)} value={text} />
  if (blob !== undefined) return <MediaBlock base64={blob} mimeType={mimeType} uri={uri} />
  return <JsonBlock kind="Resource" value={value} />
}

function ResourceLink({ value }: { value: Json }) {
  const [uri = '', name, mimeType, description] = ['uri', 'name', 'mimeType', 'description'].map(
    (key) => value.get(key)?.string,
  )
  return (
    <Block kind="Link" note={joined(name, mimeType)} copy={uri}>
      <pre>
        <LongText text={uri} />
      </pre>
      {description && (
        <p className="soft">
          <LongText text={description} />
        </p>
      )}
    </Block>
  )
}

function ContentBlock({ value, role }: { value: Json; role?: string }) {
  const type = value.get('type')?.string
  const [text, data, resource] = ['text', 'data', 'resource'].map((key) => value.get(key))
  // A frame cut short may have lost a type that came last.
  if (text && (type ?? 'text') === 'text') return <TextBlock note={role} value={text} />
  if (data && (type === 'image' || type === 'audio'))
    return <MediaBlock base64={data.display} mimeType={value.get('mimeType')?.string} />
  if (resource && type === 'resource') return <Resource value={resource} />
  if (type === 'resource_link') return <ResourceLink value={value} />
  return <JsonBlock kind={type ?? 'Content'} value={value} />
}

/** One content block, or a list of them. */
export function Content({ value, role }: { value: Json; role?: string }) {
  if (value.kind !== 'array') return <ContentBlock value={value} role={role} />
  if (value.size === 0) return <p className="soft">No content.</p>
  return (
    <LongList count={value.size} itemAt={value.at}>
      {(item, index) => <ContentBlock key={index} value={item} role={role} />}
    </LongList>
  )
}

/** The messages of a prompt or of a sampling request. */
export function Messages({ value }: { value: Json }) {
  return (
    <LongList count={value.size} itemAt={value.at}>
      {(message, index) => (
        <Content
          key={index}
          value={message.get('content') ?? message}
          role={`from the ${message.get('role')?.display ?? 'unknown'}`}
        />
      )}
    </LongList>
  )
}
