import { useMemo } from 'react'
import { bytesSchema, type Bytes } from '../../shared/outgoing/bytes.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { shownBytes } from '../../shared/outgoing/labels.ts'
import { Banner } from '../components/banner.tsx'
import { LongList, LongText } from '../components/gradual.tsx'
import { Json } from '../components/json.ts'
import { Block } from '../traffic/preview/block.tsx'
import { JsonBlock } from '../traffic/preview/content.tsx'
import { BodyBlock } from './body.tsx'
import { Value } from './values.tsx'

/** As one would type it into redis-cli. */
const quoted = (word: Bytes): Bytes =>
  typeof word !== 'string' || /^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word)

export function RedisAsked({ request: { command } }: Pick<Exchange<'redis'>, 'request'>) {
  const words = useMemo(() => command.map(quoted), [command])
  return (
    <Block kind="Command" copy={words.map(shownBytes).join(' ')}>
      <pre>
        <LongList count={words.length} itemAt={(index) => words[index] ?? ''}>
          {(word, index) => (
            <bdi key={index} className={index === 0 ? 'strong' : undefined}>
              <Value value={word} />{' '}
            </bdi>
          )}
        </LongList>
      </pre>
    </Block>
  )
}

export function RedisAnswered({ response }: { response: NonNullable<Exchange<'redis'>['response']> }) {
  const { reply = null, error } = response
  const value = useMemo(() => bytesSchema.safeParse(reply).data ?? new Json(JSON.stringify(reply)), [reply])
  if (error !== undefined)
    return (
      <Banner tone="error">
        <LongText text={error} />
      </Banner>
    )
  return value instanceof Json ? (
    <JsonBlock kind="Reply" value={value} />
  ) : (
    <BodyBlock kind="Reply" bytes={value} />
  )
}
