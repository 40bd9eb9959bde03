import { formatBytes } from '../../shared/format.ts'
import type { Cell } from '../../shared/outgoing/sql.ts'
import { firstBytes } from '../../shared/outgoing/strings.ts'
import { LongList, LongText } from '../components/gradual.tsx'
import { spellHidden } from '../components/hidden-characters.ts'
import { Json } from '../components/json.ts'
import { Block } from '../traffic/preview/block.tsx'
import { JsonBlock } from '../traffic/preview/content.tsx'
import { sizeOf, starred } from './binary.ts'

const SHOWN_BYTES = 24

export function Value({ value, first = 1000 }: { value: Cell; first?: number }) {
  if (value === null || value === '') return <span className="tag">{value === null ? 'NULL' : 'empty'}</span>
  if (typeof value === 'string') return <LongText text={value} first={first} />
  const size = sizeOf(value)
  const start = starred(firstBytes(value, 20 * SHOWN_BYTES)).bytes.subarray(0, SHOWN_BYTES)
  return (
    <>
      0x{Array.from(start, (byte) => byte.toString(16).padStart(2, '0')).join('')}
      {size > SHOWN_BYTES && '…'} <span className="tag">{formatBytes(size)}</span>
    </>
  )
}

/** What a protocol adds and has no view of its own, such as a database's notifications. */
export function OtherFields({ fields }: { fields: object }) {
  const text = JSON.stringify(fields)
  return text !== '{}' && <JsonBlock kind="Other fields" value={new Json(text)} />
}

export type Pair = readonly [name: string, value: Cell]

/** Such as headers, or a statement's parameters. */
export function PairsBlock({ kind, pairs }: { kind: string; pairs: readonly Pair[] }) {
  if (pairs.length === 0) return null
  const lines = pairs.map(
    ([name, value]) =>
      `${name}: ${value === null ? 'NULL' : typeof value === 'string' ? value : value.base64}`,
  )
  return (
    <Block kind={kind} note={String(pairs.length)} copy={lines.join('\n')}>
      <div className="pairs mono" role="group" aria-label={kind}>
        <LongList count={pairs.length} itemAt={(index) => pairs[index]}>
          {(pair, index) =>
            pair && (
              <p key={index}>
                <bdi className="faint">{spellHidden(pair[0].slice(0, 200))}</bdi>{' '}
                <bdi>
                  <Value value={pair[1]} />
                </bdi>
              </p>
            )
          }
        </LongList>
      </div>
    </Block>
  )
}
