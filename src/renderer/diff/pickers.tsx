// Choosing the other side. Whichever of the two began first is "before".
import { Command } from 'cmdk'
import { Search } from 'lucide-react'
import { useState, type ReactNode } from 'react'
import { filterTerm } from '../../shared/filter/parse.ts'
import { formatClock, formatDate, plural } from '../../shared/format.ts'
import type { CallRow, SessionRow } from '../../shared/model.ts'
import { MASK } from '../../shared/secrets.ts'
import { Modal } from '../components/modal.tsx'
import { sessionTitle, useSessions } from '../state/sessions.ts'
import { compare } from './state.ts'
import { useAnswer } from './use-answer.ts'

const LISTED = 100

export function whenOf({ startedAt }: { startedAt: number }): string {
  const [date, time] = [formatDate(startedAt), formatClock(startedAt)]
  return date === formatDate(Date.now()) ? time : `${date} ${time}`
}

function inOrder<Id>(a: { id: Id; startedAt: number }, b: { id: Id; startedAt: number }) {
  const isFirst = a.startedAt === b.startedAt ? a.id < b.id : a.startedAt < b.startedAt
  return isFirst ? { before: a.id, after: b.id } : { before: b.id, after: a.id }
}

interface Props {
  title: string
  prompt: string
  search: string
  onSearch: (search: string) => void
  empty: string
  children: ReactNode
}

function Picker({ title, prompt, search, onSearch, empty, children }: Props) {
  return (
    <Modal title={title} bare onDismiss={() => compare(null)}>
      <Command className="palette" label={prompt} shouldFilter={false} vimBindings={false} loop>
        <div className="palette-search">
          <Search />
          <Command.Input value={search} onValueChange={onSearch} placeholder={prompt} />
        </div>
        <Command.List>
          <Command.Empty>{empty}</Command.Empty>
          <Command.Group heading={title}>{children}</Command.Group>
        </Command.List>
      </Command>
    </Modal>
  )
}

export function CallPicker({ call }: { call: CallRow }) {
  const [filter, setFilter] = useState(() =>
    call.name === null
      ? filterTerm('method', call.method)
      : filterTerm('name', call.name.replaceAll(MASK, '*')),
  )
  const { data, error } = useAnswer('calls.page', {
    query: { filter, descending: true },
    offset: 0,
    limit: LISTED,
  })
  return (
    <Picker
      title={`Compare ${call.name ?? call.method} with`}
      prompt="Filter the calls to compare with"
      search={filter}
      onSearch={setFilter}
      empty={error ?? (data ? 'No other call matches this filter.' : 'Loading…')}
    >
      {data?.rows
        .filter(({ id }) => id !== call.id)
        .map((other) => (
          <Command.Item
            key={other.id}
            value={String(other.id)}
            className="menu-item"
            onSelect={() => compare({ kind: 'calls', ...inOrder(call, other) })}
          >
            <span className="diff-subject clipped">{other.name ?? other.method}</span>
            <span className="mono soft clipped grow">{other.summary}</span>
            <span className="small soft line">
              {other.status} · {whenOf(other)}
            </span>
          </Command.Item>
        ))}
    </Picker>
  )
}

export function SessionPicker({ session }: { session: SessionRow }) {
  const [search, setSearch] = useState('')
  const sessions = useSessions((state) => state.sessions)
  const isAlike = (other: SessionRow) => Number(other.name === session.name)
  const others = [...(sessions?.values() ?? [])]
    .filter(({ id }) => id !== session.id)
    .filter(({ id, name, label, client }) =>
      [id, name, label, client].join(' ').toLowerCase().includes(search.trim().toLowerCase()),
    )
    .toSorted((a, b) => isAlike(b) - isAlike(a) || b.startedAt - a.startedAt)
  return (
    <Picker
      title={`Compare ${sessionTitle(session)} with`}
      prompt="Find a session to compare with"
      search={search}
      onSearch={setSearch}
      empty={search ? 'No other session has that name.' : 'There is no other session yet.'}
    >
      {others.slice(0, LISTED).map((other) => (
        <Command.Item
          key={other.id}
          value={other.id}
          className="menu-item"
          onSelect={() => compare({ kind: 'sessions', ...inOrder(session, other) })}
        >
          <span className="diff-subject clipped">{sessionTitle(other)}</span>
          <span className="soft clipped grow">
            {other.replayOf ? 'Replay' : other.imported ? 'Imported' : other.client}
          </span>
          <span className="small soft line">
            {plural(other.calls, 'call')} · {whenOf(other)}
          </span>
        </Command.Item>
      ))}
    </Picker>
  )
}
