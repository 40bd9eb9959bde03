import { useMemo } from 'react'
import { plural } from '../../shared/format.ts'
import type { Bytes } from '../../shared/outgoing/bytes.ts'
import { errorIn, shownBytes } from '../../shared/outgoing/labels.ts'
import type { RedisRequest, RedisResponse, Reply } from '../../shared/outgoing/redis.ts'
import { isBinary } from '../../shared/outgoing/strings.ts'
import { Banner } from '../components/banner.tsx'
import { LongList, LongText } from '../components/gradual.tsx'
import { JsonTree } from '../components/json-tree.tsx'
import { Json } from '../components/json.ts'
import { Block } from '../traffic/preview/block.tsx'
import { BodyBlock, CutNotice } from './body.tsx'
import { Value } from './values.tsx'

/** As one would type it into redis-cli. */
function quoted(word: Bytes): Bytes {
  if (typeof word !== 'string' || /^[^\s"'\\]+$/.test(word)) return word
  return word.includes('"') && !/['\\\p{Cc}]/u.test(word) ? `'${word}'` : JSON.stringify(word)
}

function Commands({ kind, note, commands }: { kind: string; note?: string; commands: Bytes[][] }) {
  const lines = commands.map((words) => words.map(quoted))
  return (
    <Block kind={kind} note={note} copy={lines.map((words) => words.map(shownBytes).join(' ')).join('\n')}>
      <LongList count={lines.length} itemAt={(index) => lines[index] ?? []}>
        {(words, line) => (
          <pre key={line}>
            <LongList count={words.length} itemAt={(index) => words[index] ?? ''}>
              {(word, index) => (
                <bdi key={index} className={index === 0 ? 'strong' : undefined}>
                  <Value value={word} />{' '}
                </bdi>
              )}
            </LongList>
          </pre>
        )}
      </LongList>
    </Block>
  )
}

export function RedisAsked({ request }: { request: RedisRequest }) {
  const { command, database, queued, inTransaction, pushed, cutFromBytes } = request
  const notes = [database && `in database ${database}`, inTransaction && 'in a transaction']
  return (
    <>
      <CutNotice what="command" size={cutFromBytes} />
      <Commands
        kind={pushed ? 'Sent by Redis, unasked' : 'Command'}
        note={notes.filter(Boolean).join(' · ')}
        commands={[command]}
      />
      {queued && <Commands kind="Transaction" note={plural(queued.length, 'command')} commands={queued} />}
    </>
  )
}

/** A reply such as `{ status: 'OK' }` is named by its type, and shown without that wrapping. */
function ReplyBlock({ reply }: { reply: Reply }) {
  const [type, value] = useMemo(() => {
    const members = reply && typeof reply === 'object' && !Array.isArray(reply) ? Object.entries(reply) : []
    const [name, inner] = (members.length === 1 ? members[0] : undefined) ?? [
      reply === null ? 'no value' : '',
      reply,
    ]
    return [name, new Json(JSON.stringify(inner))] as const
  }, [reply])
  return (
    <Block kind="Reply" note={type} copy={value.display}>
      <JsonTree value={value} />
    </Block>
  )
}

function BriefReply({ reply }: { reply: Reply }) {
  const error = errorIn(reply)
  if (error !== undefined)
    return (
      <span className="toned" data-tone="error">
        <LongText text={error} />
      </span>
    )
  if (reply === null || typeof reply === 'string' || isBinary(reply)) return <Value value={reply} />
  if (typeof reply === 'object' && 'status' in reply) return <LongText text={reply.status} />
  return <JsonTree value={new Json(JSON.stringify(reply))} />
}

/** Each reply beside its command, since a transaction goes on after one fails. */
function Replies({ queued, replies }: { queued: Bytes[][]; replies: Reply[] }) {
  const failed = replies.filter((reply) => errorIn(reply) !== undefined).length
  return (
    <Block
      kind="Replies"
      note={`${replies.length}${failed > 0 ? ` · ${failed} failed` : ''}`}
      copy={JSON.stringify(replies, null, 2)}
    >
      <div className="pairs mono" role="group" aria-label="Replies">
        <LongList count={replies.length} itemAt={(index) => replies[index] ?? null}>
          {(reply, index) => (
            <div key={index}>
              <bdi className="faint">
                <Value value={queued[index]?.[0] ?? ''} first={40} />
              </bdi>{' '}
              <div>
                <BriefReply reply={reply} />
              </div>
            </div>
          )}
        </LongList>
      </div>
    </Block>
  )
}

export function RedisAnswered({
  request: { queued },
  response,
}: {
  request: RedisRequest
  response: RedisResponse
}) {
  const { reply, error, cutFromBytes } = response
  return (
    <>
      <CutNotice what="reply" size={cutFromBytes} />
      {error !== undefined ? (
        <Banner tone="error">
          <LongText text={error} />
        </Banner>
      ) : reply === undefined ? (
        <p className="soft">The client had turned replies off.</p>
      ) : queued && Array.isArray(reply) && reply.length > 0 ? (
        <Replies queued={queued} replies={reply} />
      ) : typeof reply === 'string' || isBinary(reply) ? (
        <BodyBlock kind="Reply" bytes={reply} />
      ) : (
        <ReplyBlock reply={reply} />
      )}
    </>
  )
}
