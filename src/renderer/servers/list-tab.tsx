import { List, Search, SearchX, Stethoscope } from 'lucide-react'
import { useMemo } from 'react'
import { Panel } from 'react-resizable-panels'
import { LISTS, type ListKind } from '../../shared/catalogue.ts'
import type { ServerDetail } from '../../shared/servers.ts'
import { ActionButton } from '../components/action-button.tsx'
import { Banner } from '../components/banner.tsx'
import { Placeholder } from '../components/placeholder.tsx'
import { Split, SplitHandle } from '../components/split.tsx'
import { openProblem } from '../problems/actions.ts'
import { useProblems } from '../problems/state.ts'
import { SEARCH_ID } from './actions.ts'
import { COLUMNS } from './columns.tsx'
import { entriesOf, matching, withFigures } from './entries.ts'
import { EntryPane } from './entry-pane.tsx'
import { EntryTable } from './entry-table.tsx'
import { Seen } from './seen.tsx'
import { TABS, useServers } from './state.ts'
import type { Figures } from './use-figures.ts'

interface Props {
  server: string
  kind: ListKind
  detail: ServerDetail
  figures: Figures
}

const select = (item: string | null) => useServers.setState({ item })
const setSearch = (search: string) => useServers.setState({ search })

/** Why a server may never have been asked. */
function Obstacle({ server }: { server: string }) {
  const problem = useProblems(({ problems }) =>
    problems?.find((each) => each.server === server && each.isCurrent && each.severity === 'error'),
  )
  return (
    problem && (
      <ActionButton
        look="primary"
        action={{ label: 'Open its problem', icon: Stethoscope, run: () => openProblem(problem) }}
      />
    )
  )
}

export function ListTab({ server, kind, detail: { catalogue, changes }, figures: { usage, cost } }: Props) {
  const { search, item } = useServers()
  const listing = catalogue[kind]
  const isTools = kind === 'tools'
  const listed = useMemo(
    () => entriesOf(listing?.items ?? [], isTools ? changes : []),
    [listing, changes, isTools],
  )
  const entries = useMemo(
    () => (isTools ? withFigures(listed, usage?.tools ?? [], cost?.tools ?? []) : listed),
    [listed, usage, cost, isTools],
  )
  const found = useMemo(() => matching(entries, search), [entries, search])
  const selected = entries.find(({ name }) => name === item)
  const noun = TABS[kind].toLowerCase()

  if (entries.length === 0)
    return listing ? (
      <Placeholder icon={List} title={`No ${noun}`}>
        <p>The server answered with an empty list.</p>
        <Seen seen={listing.seen} />
      </Placeholder>
    ) : (
      <Placeholder icon={List} title={`No list of ${noun} has been seen`}>
        <p>
          They appear once the server answers a client's <code>{LISTS[kind].method}</code>. Most clients ask
          when they start.
        </p>
        <Obstacle server={server} />
      </Placeholder>
    )
  return (
    <div className="stack">
      <div className="bar catalogue-bar">
        <label className="field">
          <Search className="faint" />
          <input
            id={SEARCH_ID}
            aria-label={`Search the ${noun}`}
            placeholder="Search names, descriptions and schemas"
            spellCheck={false}
            value={search}
            onChange={({ target }) => setSearch(target.value)}
            onKeyDown={({ key }) => {
              if (key === 'Escape') setSearch('')
              if (key === 'ArrowDown' || key === 'Enter')
                document.querySelector<HTMLElement>('.entry-table')?.focus()
            }}
          />
        </label>
        <span className="soft small grow" role="status">
          {search ? `${found.length} of ${entries.length}` : isTools && usage?.isCounting && 'Counting…'}
        </span>
        {listing && <Seen seen={listing.seen} />}
      </div>
      {listing?.isComplete === false && (
        <Banner tone="info">
          The client did not read this list to its last page, so it may be incomplete.
        </Banner>
      )}
      <div className="fill">
        <Split id="catalogue" orientation="vertical" panelIds={selected ? ['entries', 'entry'] : ['entries']}>
          <Panel id="entries" minSize={80} defaultSize="42%">
            {found.length > 0 ? (
              <EntryTable
                label={TABS[kind]}
                columns={COLUMNS[kind]}
                entries={found}
                selected={item}
                onSelect={select}
              />
            ) : (
              <Placeholder icon={SearchX} title={`No ${noun} match this search`}>
                <button type="button" className="button" onClick={() => setSearch('')}>
                  Clear the search
                </button>
              </Placeholder>
            )}
          </Panel>
          {selected && <SplitHandle label="Resize the definition" />}
          {selected && (
            <Panel id="entry" minSize={120} defaultSize="58%">
              <EntryPane
                server={server}
                entry={selected}
                list={kind}
                isCounted={usage !== undefined && !usage.isCounting}
              />
            </Panel>
          )}
        </Split>
      </div>
    </div>
  )
}
