import { MessageSquareText, TriangleAlert } from 'lucide-react'
import type { ReactNode } from 'react'
import { formatDate, formatTime, plural } from '../../../shared/format.ts'
import { membersOf } from '../../../shared/json-text.ts'
import { FLAGS, isOutgoing, type CallRow } from '../../../shared/model.ts'
import { scriptLineOf } from '../../../shared/script-line.ts'
import { spellHidden } from '../../components/hidden-characters.ts'
import { SeverityMark } from '../../problems/severity.tsx'
import { useSessions } from '../../state/sessions.ts'
import { StarButton } from '../star-button.tsx'
import { FLAG_TAGS } from '../status.tsx'
import { nestingOf } from './direction.tsx'
import { Nesting } from './nesting.tsx'

type Props = { call: CallRow }

const MARKS = {
  error: 'Diagnosis found an error',
  warning: 'Diagnosis has a warning',
  note: 'Diagnosis has a remark',
}

const ONE_OF_A_FAMILY = new Set(['sampling/createMessage', 'elicitation/create', 'roots/list'])

export function Time({ call }: Props) {
  const [clock, milliseconds] = formatTime(call.startedAt).split('.')
  return (
    <span className="call-time soft" title={`${formatDate(call.startedAt)} ${clock}.${milliseconds}`}>
      <span>{clock}</span>
      <span className="faint">.{milliseconds}</span>
    </span>
  )
}

export function ServerName({ call }: Props) {
  const name = useSessions(({ sessions }) => sessions?.get(call.session)?.label) ?? call.server
  return (
    <span className="clipped" title={name}>
      {name}
    </span>
  )
}

export function Method({ call }: Props) {
  const { method, requester } = call
  // A server asks one thing of each family, so where there is no room "sampling" says it all.
  const cut = requester === 'server' && ONE_OF_A_FAMILY.has(method) ? method.indexOf('/') : 0
  return (
    <>
      <Nesting call={call} />
      <span className={cut ? 'method-parts soft' : 'clipped soft'} title={method}>
        {cut ? (
          <>
            <span className="clipped">{method.slice(0, cut)}</span>
            <span>{method.slice(cut)}</span>
          </>
        ) : (
          method
        )}
      </span>
    </>
  )
}

/** `{"a":1,"b":"x"}` reads as `a: 1, b: "x"`. The summary may stop anywhere. */
export function inShort(summary: string): string {
  if (!summary.startsWith('{')) return summary
  const members = membersOf(summary).map(({ key, start, end }) => `${key}: ${summary.slice(start, end)}`)
  // One direction-changing character would turn the rest of the line around.
  return spellHidden(members.join(', '))
}

export const inputInShort = (call: CallRow): string =>
  isOutgoing(call) ? spellHidden(call.summary) : inShort(call.summary)

export function Uncertain({ call, children = 'uncertain' }: Props & { children?: ReactNode }) {
  return (
    call.parent?.basis === 'uncertain' && (
      <span className="tag uncertain" title={`The parent is uncertain. ${nestingOf(call)}`}>
        {children}
      </span>
    )
  )
}

export function Subject({ call }: Props) {
  const { name, problem, rounds, flags, rule, status, severity, note } = call
  const script = scriptLineOf(call)
  const args = script === undefined ? inputInShort(call) : spellHidden(script)
  const oddities = flags
    .filter((flag) => !FLAG_TAGS[flag])
    .map((flag) => FLAGS[flag])
    .join('\n')
  const isStopped = rule !== null && (status === 'denied' || status === 'held' || status === 'deferred')
  const remark = isStopped ? rule : problem
  return (
    <>
      <span
        className="clipped grow subject"
        title={[name, args, rule && `Rule: ${rule}`, problem].filter(Boolean).join('\n')}
      >
        {name !== null && <bdi className="strong">{name}</bdi>}{' '}
        {remark && <bdi className="toned">{remark}</bdi>}{' '}
        <bdi className={script === undefined ? 'faint' : 'faint mono'}>{args}</bdi>
      </span>
      {isOutgoing(call) && (
        <Uncertain call={call}>
          <span>parent uncertain</span>
        </Uncertain>
      )}
      {rounds > 1 && <span className="tag">{plural(rounds, 'round')}</span>}
      {flags
        .filter((flag) => FLAG_TAGS[flag] && !(flag === 'delayed' && flags.includes('overridden')))
        .map((flag) => (
          <span key={flag} className="tag" title={FLAGS[flag]}>
            {FLAG_TAGS[flag]}
          </span>
        ))}
      {note !== null && (
        <span className="tag call-note" title={note}>
          <MessageSquareText />
          <bdi className="clipped">{note}</bdi>
        </span>
      )}
      {severity !== null && <SeverityMark severity={severity} label={MARKS[severity]} />}
      {severity === null && oddities && (
        <span className="toned" data-tone="warning" role="img" aria-label={oddities} title={oddities}>
          <TriangleAlert />
        </span>
      )}
      <StarButton call={call} tabIndex={-1} />
    </>
  )
}
