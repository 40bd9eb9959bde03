import { EyeOff } from 'lucide-react'
import type { ReactNode } from 'react'
import type { Change, ListKind } from '../../shared/catalogue.ts'
import { formatBriefDuration, formatCount } from '../../shared/format.ts'
import { TOKEN_ENCODING } from '../../shared/servers.ts'
import type { Entry } from './entries.ts'
import { Marked } from './marked.tsx'

export interface Column {
  title: string
  hint?: string
  width: string
  isNumber?: boolean
  /** What it is sorted by. */
  value: (entry: Entry) => string | number | undefined
  cell: (entry: Entry) => ReactNode
}

const LONGEST_CELL = 200
const CHANGE_WORDS = { changed: 'changed', added: 'new', removed: 'removed' }

export const formatShare = (share: number): string =>
  share > 0 && share < 0.001
    ? '<0.1%'
    : `${(share * 100).toFixed(share === 0 || (share >= 0.1 && (share <= 0.99 || share === 1)) ? 0 : 1)}%`

export function ChangeTag({ kind }: Pick<Change, 'kind'>) {
  return (
    <span className="tag toned-tag" data-tone="warning">
      {CHANGE_WORDS[kind]}
    </span>
  )
}

function HiddenTag() {
  return (
    <span
      className="tag toned-tag"
      data-tone="error"
      title="It has invisible or direction-changing characters"
    >
      <EyeOff /> <span>hidden text</span>
    </span>
  )
}

export function Flags({
  entry: {
    changes: [change],
    hidesText,
    definition,
  },
}: {
  entry: Entry
}) {
  return (
    <>
      {change && <ChangeTag kind={change.kind} />}
      {hidesText && <HiddenTag />}
      {!definition && <span className="tag">not listed</span>}
    </>
  )
}

const named = (title: string): Column => ({
  title,
  width: 'minmax(160px, 1fr)',
  value: ({ name }) => name,
  cell: (entry) => (
    <>
      <span className="clipped strong entry-name">
        <Marked text={entry.name.slice(0, LONGEST_CELL)} />
      </span>
      <Flags entry={entry} />
      <span className="clipped faint entry-description">
        <Marked text={entry.description.slice(0, LONGEST_CELL)} />
      </span>
    </>
  ),
})

const figure = (
  title: string,
  hint: string,
  width: number,
  value: (entry: Entry) => number | undefined,
  format: (value: number) => ReactNode,
): Column => ({
  title,
  hint,
  width: `${width}px`,
  isNumber: true,
  value,
  cell(entry) {
    const found = value(entry)
    return found === undefined ? <span className="faint">–</span> : format(found)
  },
})

const field = (title: string, key: string): Column => {
  const value = ({ definition }: Entry) => definition?.get(key)?.display.slice(0, LONGEST_CELL)
  return {
    title,
    width: '20%',
    value,
    cell: (entry) => (
      <span className="clipped">
        <Marked text={value(entry) ?? ''} />
      </span>
    ),
  }
}

const ESTIMATE = `An estimate, by ${TOKEN_ENCODING}`

export const COLUMNS: Record<ListKind, Column[]> = {
  tools: [
    named('Tool'),
    figure('Calls', 'In all stored sessions', 72, ({ usage }) => usage?.calls, formatCount),
    figure(
      'Errors',
      'The share of its calls that failed',
      62,
      ({ usage }) => usage && usage.errors / usage.calls,
      (share) => (
        <span className={share > 0 ? 'toned' : 'faint'} data-tone="error">
          {formatShare(share)}
        </span>
      ),
    ),
    figure(
      'Median',
      'Without the time held for a person',
      74,
      ({ usage }) => usage?.medianMs ?? undefined,
      formatBriefDuration,
    ),
    figure(
      'p95',
      'The 95th percentile, without the time held for a person',
      70,
      ({ usage }) => usage?.p95Ms ?? undefined,
      formatBriefDuration,
    ),
    figure(
      'Definition',
      `Tokens on every turn. ${ESTIMATE}`,
      84,
      ({ cost }) => cost?.tokens,
      (tokens) => <Tokens count={tokens} />,
    ),
    figure(
      'Result',
      `Tokens in a result, on average. ${ESTIMATE}`,
      84,
      ({ usage }) => usage?.results?.mean,
      (tokens) => <Tokens count={tokens} />,
    ),
  ],
  resources: [named('URI'), field('Name', 'name'), field('Type', 'mimeType')],
  resourceTemplates: [named('URI template'), field('Name', 'name'), field('Type', 'mimeType')],
  prompts: [
    named('Prompt'),
    figure(
      'Arguments',
      'How many it takes',
      104,
      ({ definition }) => definition?.get('arguments')?.size,
      formatCount,
    ),
  ],
}

function Tokens({ count }: { count: number }) {
  return (
    <span>
      {formatCount(count)} <span className="faint">tok</span>
    </span>
  )
}
