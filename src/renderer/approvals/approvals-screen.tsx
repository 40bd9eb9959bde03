import { Hand, Shield } from 'lucide-react'
import { useMemo } from 'react'
import { formatClock, formatDate } from '../../shared/format.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { ActionButton } from '../components/action-button.tsx'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { ListScreen, EmptyScreen } from '../components/screen.tsx'
import { askAbout } from '../intercept/actions.ts'
import { useIntercept } from '../intercept/state.ts'
import { showScreen } from '../state/navigation.ts'
import { inShort } from '../traffic/table/cells.tsx'
import { Exact } from './exact.tsx'
import { HoldDetails, Outcome } from './hold-details.tsx'
import { listedHolds, loadHolds, showInBar, timeOf, useHolds } from './state.ts'
import { glimpseOf, subjectOf } from './wording.ts'

function headingOf(hold: ShownHold): string {
  if (hold.status === 'pending') return 'Waiting'
  const date = formatDate(timeOf(hold))
  return date === formatDate(Date.now()) ? 'Today' : date
}

function Glimpse({ hold }: { hold: ShownHold }) {
  const text = useMemo(() => inShort(glimpseOf(hold)), [hold])
  return <div className="clipped small soft">{text}</div>
}

function NoHolds() {
  const isAsking = useIntercept(({ ask }) => ask !== 'off')
  return (
    <EmptyScreen title="Approvals">
      <Placeholder icon={Hand} title="No approvals yet">
        <p>
          {isAsking
            ? 'Intercept is on, so the next tool call that it covers will wait here.'
            : 'Sluice can hold a tool call until you allow, edit or deny it. Every decision is kept here.'}
        </p>
        <div className="button-row">
          <ActionButton action={askAbout(isAsking ? 'off' : 'writes')} look={isAsking ? '' : 'primary'} />
          <ActionButton
            action={{ label: 'Write a policy', icon: Shield, run: () => showScreen('policies') }}
          />
        </div>
      </Placeholder>
    </EmptyScreen>
  )
}

export function ApprovalsScreen() {
  const state = useHolds()
  const { holds, waiting, error } = state
  if (!holds || error !== undefined) return <Awaited what="the approvals" error={error} reload={loadHolds} />
  const { rows, shown } = listedHolds(state)
  if (!shown) return <NoHolds />
  return (
    <ListScreen
      title="Approvals"
      wide
      controls={`${waiting.length} waiting`}
      list={
        <PickList
          label="Approvals"
          items={rows}
          selected={shown}
          keyOf={({ id }) => id}
          headingOf={headingOf}
          onSelect={({ id }) => {
            useHolds.setState({ selected: id })
            showInBar(id)
          }}
        >
          {(hold) => (
            <>
              <div className="line">
                <bdi className="clipped strong">
                  <Exact text={subjectOf(hold)} />
                </bdi>
                <span className="clipped grow soft">{hold.server}</span>
                <span className="faint small">{formatClock(timeOf(hold))}</span>
              </div>
              <Glimpse hold={hold} />
              <div className="line small">
                <Outcome hold={hold} />
                <span className="clipped grow faint">{hold.actor ? `by ${hold.actor}` : hold.rule}</span>
              </div>
            </>
          )}
        </PickList>
      }
    >
      <HoldDetails key={shown.id + shown.status} hold={shown} />
    </ListScreen>
  )
}
