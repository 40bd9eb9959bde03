import { Radio, Search, SearchX } from 'lucide-react'
import type { CallQuery } from '../../../shared/api.ts'
import { ActionButton } from '../../components/action-button.tsx'
import { Placeholder } from '../../components/placeholder.tsx'
import { clearFilter } from '../actions.ts'
import { showAllTime } from '../time-actions.ts'
import { selectSession } from '../view.ts'
import { useCallList } from './call-list.ts'

export function NoCalls({ filter, session, range }: CallQuery) {
  const isPartial = useCallList(({ page }) => page?.scan !== undefined)
  if (isPartial) return <Placeholder icon={Search} title="No match so far" />

  if (range)
    return (
      <Placeholder
        icon={SearchX}
        title={filter ? 'No matching call began in this time' : 'No call began in this time'}
      >
        <ActionButton action={showAllTime} />
      </Placeholder>
    )
  if (filter !== '')
    return (
      <Placeholder icon={SearchX} title="No calls match this filter">
        <div className="button-row">
          <button type="button" className="button" onClick={clearFilter.run}>
            Show every call
          </button>
          {session !== undefined && (
            <button type="button" className="button" onClick={() => selectSession(undefined)}>
              Search all traffic
            </button>
          )}
        </div>
      </Placeholder>
    )
  return (
    <Placeholder icon={Radio} title="No calls yet">
      <p>
        They appear here as they pass.{' '}
        {session === undefined && 'Select a session to see its command and its log.'}
      </p>
    </Placeholder>
  )
}
