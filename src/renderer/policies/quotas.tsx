import { useCallback, useEffect } from 'react'
import { formatCount, formatMoney } from '../../shared/format.ts'
import type { Quota } from '../../shared/policies.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { formatTimeLeft } from '../approvals/wording.ts'
import { useNow } from '../state/use-now.ts'
import { percent } from '../traffic/time-ticks.ts'

const NEARLY_USED = 0.8

function Meter({ quota, now, showsServer }: { quota: Quota; now: number; showsServer: boolean }) {
  const { server, tool, rule, unit, used, limit, window, resetsAt } = quota
  const amount = (value: number) => (unit === 'money' ? formatMoney(value) : formatCount(value))
  const share = used >= limit ? 1 : Math.max(0, used / limit)
  const scope = `${showsServer ? `${server} · ` : ''}${tool ?? 'all tools'}`
  return (
    <li data-tone={share === 1 ? 'error' : share >= NEARLY_USED ? 'warning' : 'info'}>
      <div className="line">
        <span className="clipped grow" title={rule}>
          {rule}
        </span>
        <span className="small soft">
          {amount(used)} of {amount(limit)}
        </span>
      </div>
      <div
        className="meter"
        role="meter"
        aria-label={rule}
        aria-valuenow={used}
        aria-valuemin={0}
        aria-valuemax={limit}
      >
        <div style={{ width: percent(share) }} />
      </div>
      <div className="line small faint" title={`${scope}, each ${window}`}>
        <span className="clipped grow">{scope}</span>
        {used > 0 ? `resets in ${formatTimeLeft(resetsAt - now)}` : `each ${window}`}
      </div>
    </li>
  )
}

export function Quotas({ server }: { server: string | null }) {
  const { data, error, reload } = useRemote(
    useCallback(() => rpc.call('policies.quotas', { server }), [server]),
    ({ calls }) => calls.length > 0,
  )
  // Windows end, and other machines count too, with no word to this one.
  const now = useNow(2000)
  useEffect(reload, [reload, now])
  return (
    <section className="quotas" aria-label="Quotas">
      <h2 className="caption">Quotas</h2>
      {error !== undefined && (
        <p className="small toned" data-tone="error">
          {error}
        </p>
      )}
      {data?.length === 0 && (
        <p className="small faint">
          Each rate limit, counter and budget of the saved policy gets a meter here.
        </p>
      )}
      <ul>
        {data?.map((quota, index) => (
          <Meter key={index} quota={quota} now={now} showsServer={server === null} />
        ))}
      </ul>
    </section>
  )
}
