import { CircleCheck, Search, SearchX } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import { plural } from '../../shared/format.ts'
import type { Problem } from '../../shared/problems.ts'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { ListScreen, EmptyScreen } from '../components/screen.tsx'
import { SEARCH_ID } from './actions.ts'
import { ProblemDetails } from './problem-details.tsx'
import { SEVERITY_LOOKS, SeverityMark } from './severity.tsx'
import { loadProblems, needsAttention, problemKey, shownProblems, useProblems } from './state.ts'

const headingOf = ({ isCurrent, severity }: Problem) =>
  isCurrent ? `${SEVERITY_LOOKS[severity].name}s` : 'In earlier sessions only'

const setSearch = (search: string) => useProblems.setState({ search })

function onSearchKey({ key, currentTarget }: KeyboardEvent): void {
  if (key === 'Escape') setSearch('')
  if (key === 'Enter' || key === 'ArrowDown')
    currentTarget.closest('aside')?.querySelector<HTMLElement>('[role=listbox]')?.focus()
}

function ProblemLine({ problem: { severity, title, server, sessions, count, code } }: { problem: Problem }) {
  return (
    <div className="problem-line">
      <SeverityMark severity={severity} />
      <span className="clipped strong" title={title}>
        {title}
      </span>
      <div className="line small">
        <bdi className="clipped soft">{server}</bdi>
        <span className="clipped grow faint">{code}</span>
        <span className="faint">
          {sessions > 1 ? plural(sessions, 'session') : count > 1 && plural(count, 'time')}
        </span>
      </div>
    </div>
  )
}

export function ProblemsScreen() {
  const state = useProblems()
  const { problems, error, search, selected } = state
  if (!problems || error !== undefined)
    return <Awaited what="the problems" error={error} reload={loadProblems} />
  if (problems.length === 0)
    return (
      <EmptyScreen title="Problems">
        <Placeholder icon={CircleCheck} title="No problems found">
          <p>
            Sluice checks each session as it passes. A server that does not start, hangs or breaks the
            protocol is listed here, with the cause and a fix.
          </p>
        </Placeholder>
      </EmptyScreen>
    )
  const shown = shownProblems(state)
  const problem = shown.find((each) => problemKey(each) === selected) ?? shown[0]
  return (
    <ListScreen
      title="Problems"
      className="problems-screen"
      wide
      controls={`${problems.filter(needsAttention).length} current`}
      list={
        <>
          <div className="field" role="search">
            <Search />
            <input
              id={SEARCH_ID}
              aria-label="Search the problems"
              placeholder="Search by server, code or text"
              spellCheck={false}
              value={search}
              onChange={(event) => setSearch(event.target.value)}
              onKeyDown={onSearchKey}
            />
          </div>
          {problem && (
            <PickList
              label="Problems"
              items={shown}
              selected={problem}
              keyOf={problemKey}
              headingOf={headingOf}
              onSelect={(each) => useProblems.setState({ selected: problemKey(each) })}
            >
              {(each) => <ProblemLine problem={each} />}
            </PickList>
          )}
        </>
      }
    >
      {problem ? (
        <ProblemDetails key={problemKey(problem)} problem={problem} />
      ) : (
        <Placeholder icon={SearchX} title="No problems match this search">
          <button type="button" className="button" onClick={() => setSearch('')}>
            Clear the search
          </button>
        </Placeholder>
      )}
    </ListScreen>
  )
}
