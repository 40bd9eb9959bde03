import { X } from 'lucide-react'
import { formatMoment, plural } from '../../shared/format.ts'
import type { DryRun } from '../../shared/policies.ts'
import { IconButton } from '../components/icon-button.tsx'
import { attempt } from '../state/toast.ts'
import { showCall } from '../traffic/jumps.ts'
import { Status } from '../traffic/status.tsx'
import { inShort } from '../traffic/table/cells.tsx'
import { usePolicies } from './state.ts'

function summaryOf({ judged, denied, held }: DryRun): string {
  if (judged === 0) return 'No tool calls are recorded yet, so there is nothing to judge.'
  const calls = plural(judged, 'recorded call')
  if (denied + held === 0) return `Of ${calls}, none would have been stopped.`
  return `Of ${calls}, ${denied} would have been denied and ${held} held.`
}

export function DryRunPane({ result, isOutdated }: { result: DryRun; isOutdated: boolean }) {
  const unlisted = result.denied + result.held - result.stopped.length
  return (
    <section className="dry-run" aria-label="Dry run">
      <div className="bar pane-bar">
        <h2>Dry run</h2>
        <span className="clipped grow soft">{summaryOf(result)}</span>
        {isOutdated && <span className="tag">edited since</span>}
        <IconButton
          action={{ label: 'Close the dry run', icon: X, run: () => usePolicies.setState({ dryRun: null }) }}
        />
      </div>
      <ul>
        {result.stopped.map(({ call, outcome, rule, message }) => (
          <li key={call.id}>
            <button type="button" title={message} onClick={() => attempt(showCall(call.id))}>
              <span className="soft">{formatMoment(call.startedAt)}</span>
              <span className="clipped">
                <bdi className="strong">{call.name}</bdi> <bdi className="faint">{inShort(call.summary)}</bdi>
              </span>
              <Status call={{ ...call, status: outcome }} />
              <span className="clipped soft">{rule}</span>
            </button>
          </li>
        ))}
        {unlisted > 0 && <li className="padded soft">And {plural(unlisted, 'later call')}.</li>}
      </ul>
    </section>
  )
}
