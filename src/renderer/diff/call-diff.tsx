import { Eye, EyeOff } from 'lucide-react'
import { useState } from 'react'
import { formatDuration } from '../../shared/format.ts'
import type { CallRow } from '../../shared/model.ts'
import { MASK } from '../../shared/secrets.ts'
import { Awaited } from '../components/placeholder.tsx'
import { Segmented } from '../components/segmented.tsx'
import { DiffPane } from './diff-pane.tsx'
import { ignorePath } from './ignored-paths.tsx'
import { whenOf } from './pickers.tsx'
import { useIgnoredPaths } from './state.ts'
import { useAnswer } from './use-answer.ts'

const PARTS = { request: 'Request', response: 'Response' }
type Part = keyof typeof PARTS

function labelOf(call: CallRow | null): string {
  if (!call) return 'Not called'
  const took = call.durationMs !== null && formatDuration(call.durationMs)
  return [call.name ?? call.method, call.status, took, whenOf(call)].filter(Boolean).join(' · ')
}

export function CallDiff({ before, after }: { before: number | null; after: number | null }) {
  const [chosen, choose] = useState<Part>()
  const [reveal, setReveal] = useState(false)
  const ignore = useIgnoredPaths()
  const { data, error, reload } = useAnswer('diff.calls', { before, after, ignore, reveal })
  if (!data) return <Awaited what="the comparison" error={error} reload={reload} />

  const part = chosen ?? (data.request.changes.length > 0 ? 'request' : 'response')
  const view = data[part]
  const options = (Object.keys(PARTS) as Part[]).map((value) => {
    const count = data[value].changes.length
    return { value, label: count > 0 ? `${PARTS[value]} · ${count}` : PARTS[value] }
  })
  return (
    <div className="stack">
      <div className="bar">
        <Segmented label="Message" options={options} value={part} onChange={choose} />
        <span className="grow" />
        {(reveal || view.before.includes(MASK) || view.after.includes(MASK)) && (
          <button type="button" className="button quiet" onClick={() => setReveal(!reveal)}>
            {reveal ? <EyeOff /> : <Eye />}
            {reveal ? 'Mask secrets' : 'Reveal secrets'}
          </button>
        )}
      </div>
      <DiffPane
        view={view}
        beforeLabel={labelOf(data.before)}
        afterLabel={labelOf(data.after)}
        onIgnore={before === null || after === null ? undefined : ignorePath}
      />
    </div>
  )
}
