import { useCallback, useState } from 'react'
import { formatMoment, plural } from '../../shared/format.ts'
import type { Problem } from '../../shared/problems.ts'
import { rpc } from '../api/connection.ts'
import { ActionButton } from '../components/action-button.tsx'
import { PickList } from '../components/pick-list.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { useSession } from '../state/sessions.ts'
import type { Finding } from '../../shared/findings.ts'
import { copyFinding, goToCall, goToCalls, goToSession } from './actions.ts'
import { Explanation, Tags } from './explanation.tsx'
import { SeverityMark } from './severity.tsx'
import { findingKey, useFindings } from './state.ts'

function Occurrence({ finding }: { finding: Finding }) {
  const session = useSession(finding.session)
  return (
    <div className="line">
      <span>{formatMoment(finding.lastAt)}</span>
      <span className="clipped soft">{session?.label ?? session?.client}</span>
      <bdi className="clipped grow">{finding.subject}</bdi>
      <span className="faint">{plural(finding.count, 'time')}</span>
    </div>
  )
}

export function ProblemDetails({ problem: { server, code, sessions, isCurrent } }: { problem: Problem }) {
  const { data, error, reload } = useFindings(
    useCallback(() => rpc.call('problems.findings', { server, code }), [server, code]),
  )
  const [chosen, setChosen] = useState<string>()
  const finding = data?.find((each) => findingKey(each) === chosen) ?? data?.[0]
  if (!data || !finding) return <Awaited what="the problem" error={error} reload={reload} />
  return (
    <section className="scroller problem-details" aria-label="Problem">
      <header>
        <h2>
          <SeverityMark severity={finding.severity} /> {finding.title}
        </h2>
        <p className="soft">
          <bdi className="strong">{server}</bdi>, last at {formatMoment(finding.lastAt)}
          {!isCurrent && ', and not since the server was last started'} <Tags finding={finding} />
        </p>
      </header>
      <div className="button-row">
        {[...goToCall(finding), ...goToCalls(finding), goToSession(finding), copyFinding(finding)].map(
          (action) => (
            <ActionButton key={action.label} action={action} />
          ),
        )}
      </div>
      <Explanation finding={finding} />
      {data.length > 1 && (
        <div className="occurrences">
          <h3 className="caption">Found in {plural(sessions, 'session')}</h3>
          <PickList
            label="Occurrences"
            items={data}
            selected={finding}
            keyOf={findingKey}
            headingOf={() => ''}
            onSelect={(each) => setChosen(findingKey(each))}
          >
            {(each) => <Occurrence finding={each} />}
          </PickList>
        </div>
      )}
    </section>
  )
}
