import {
  Check,
  CircleDashed,
  CircleMinus,
  CircleSlash,
  CircleX,
  Diff,
  Hand,
  LoaderCircle,
} from 'lucide-react'
import { parsePath, patternsWithin, keysOf } from '../../shared/diff/paths.ts'
import { formatCount } from '../../shared/format.ts'
import type { CallRow } from '../../shared/model.ts'
import type { ReplayedCall } from '../../shared/replay.ts'

const LOOKS = {
  same: { icon: Check, tone: 'ok' },
  answered: { icon: Check, tone: 'ok' },
  changed: { icon: Diff, tone: 'warning' },
  failed: { icon: CircleX, tone: 'error' },
  cancelled: { icon: CircleSlash, tone: 'warning' },
  running: { icon: LoaderCircle, tone: 'busy' },
  'waiting for approval': { icon: Hand, tone: 'warning' },
  waiting: { icon: CircleDashed, tone: undefined },
  skipped: { icon: CircleMinus, tone: undefined },
  'not sent': { icon: CircleMinus, tone: undefined },
}
export type Standing = keyof typeof LOOKS

/** The service lists no more than this many of a call's changed paths. */
const MOST_PATHS = 100

/** A result as it stands with paths ignored since it was judged. */
export function rejudged<T extends ReplayedCall>(result: T, ignored: readonly string[]): T {
  if (result.verdict !== 'changed' || ignored.length === 0 || result.paths.length === 0) return result
  const patterns = ignored.map(parsePath)
  const paths = result.paths.filter((path) => !isCovered(path, patterns))
  const isSame = paths.length === 0 && result.paths.length < MOST_PATHS
  return { ...result, paths, verdict: isSame ? 'same' : 'changed' }
}

function isCovered(path: string, patterns: ReturnType<typeof patternsWithin>): boolean {
  let left = patterns
  for (const key of keysOf(path)) if (!left.includes(null)) left = patternsWithin(left, key)
  return left.includes(null)
}

export const standingOf = (open: CallRow | undefined): Standing =>
  open?.status === 'held' ? 'waiting for approval' : 'running'

export function Verdict({ standing, count }: { standing: Standing; count?: number }) {
  const { icon: Icon, tone } = LOOKS[standing]
  return (
    <span className={tone ? 'status' : 'status verdict-idle'} data-tone={tone}>
      <Icon className={standing === 'running' ? 'spinning' : undefined} />
      <span className="clipped">
        {count !== undefined && `${formatCount(count)} `}
        {standing}
      </span>
    </span>
  )
}
