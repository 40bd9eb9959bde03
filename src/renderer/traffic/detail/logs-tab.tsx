import { useState } from 'react'
import type { CallDetail } from '../../../shared/model.ts'
import { Segmented } from '../../components/segmented.tsx'
import { LogView } from '../log/log-view.tsx'

/** A server often logs just before it reads a request, or just after it answers. */
const AROUND_MS = 1000

const SCOPES = [
  { value: 'call', label: 'Around this call' },
  { value: 'session', label: 'Whole session' },
] as const

export function LogsTab({ detail: { call } }: { detail: CallDetail }) {
  const [scope, setScope] = useState<(typeof SCOPES)[number]['value']>('call')
  const end = call.durationMs === null ? Infinity : call.startedAt + call.durationMs
  const range = scope === 'call' && {
    since: call.startedAt - AROUND_MS,
    until: Number.isFinite(end) ? end + AROUND_MS : undefined,
  }
  return (
    <LogView
      session={call.session}
      {...range}
      isMarked={(frame) => frame.at >= call.startedAt && frame.at <= end}
      emptyTitle={range ? 'Nothing was logged around this call' : 'Nothing was logged in this session'}
      heading={<Segmented label="Part of the log" options={SCOPES} value={scope} onChange={setScope} />}
    />
  )
}
