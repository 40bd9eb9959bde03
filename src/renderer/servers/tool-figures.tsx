import { lazy, Suspense, useEffect, useState } from 'react'
import { formatCount, formatDuration, plural } from '../../shared/format.ts'
import { TOKEN_ENCODING, type LatencyPoint, type ToolUsage } from '../../shared/servers.ts'
import { rpc } from '../api/connection.ts'
import { Facts } from '../components/facts.tsx'
import { formatShare } from './columns.tsx'
import type { Entry } from './entries.ts'

const LatencyChart = lazy(() => import('./latency-chart.tsx'))

const tokens = (count: number) => plural(Math.round(count), 'token')

function useLatency(server: string, tool: string, usage: ToolUsage | undefined): LatencyPoint[] {
  const [points, setPoints] = useState<LatencyPoint[]>([])
  const answered = usage?.results?.count ?? usage?.calls
  useEffect(() => {
    let isWanted = answered !== undefined
    // The figures above it come from the same worker, and report its failure.
    if (isWanted)
      rpc.call('servers.latency', { server, tool }).then(
        (found) => isWanted && setPoints(found),
        () => {},
      )
    return () => void (isWanted = false)
  }, [server, tool, answered])
  return points
}

interface Props {
  server: string
  entry: Entry
  isCounted: boolean
}

export function ToolFigures({ server, entry: { name, usage, cost }, isCounted }: Props) {
  const points = useLatency(server, name, usage)
  const { calls = 0, errors = 0, medianMs = null, p95Ms = null, results = null } = usage ?? {}
  const notes = [
    `Tokens are an estimate, by ${TOKEN_ENCODING}.`,
    results &&
      results.counted < results.count &&
      `Results are sampled: ${results.counted} of ${formatCount(results.count)}.`,
    (results?.isScaled || cost?.isScaled) && 'Long texts are scaled from a part.',
    results?.hasMedia && 'Images, audio and blobs are not counted.',
  ]
  return (
    <aside className="tool-figures" aria-label="Figures">
      <Facts
        facts={{
          Calls: calls > 0 ? formatCount(calls) : isCounted ? 'None recorded' : '–',
          Errors: calls === 0 ? null : `${formatCount(errors)} (${formatShare(errors / calls)})`,
          Median: medianMs === null ? null : formatDuration(medianMs),
          '95th percentile': p95Ms === null ? null : formatDuration(p95Ms),
          Definition: cost && `${tokens(cost.tokens)} a turn`,
          'A result': results && `${tokens(results.mean)} on average`,
          'All results': results && tokens(results.mean * results.count),
        }}
      />
      <p className="small faint">{notes.filter(Boolean).join(' ')}</p>
      <Suspense>{points.length > 0 && <LatencyChart points={points} />}</Suspense>
    </aside>
  )
}
