import type { CallRow } from '../../shared/model.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { Outcome, UnderWay, useStoredAnswer, type Side } from './outcome.tsx'
import type { RunRow } from './run-table.tsx'

interface Props {
  server: string
  row: RunRow
  /** The recorded call. */
  call: number
  open: CallRow | undefined
}

/** The two answers of a run's chosen call. */
export function RunDetail({ server, row: { planned, result, standing }, call, open }: Props) {
  const before = useStoredAnswer(call)
  const stored = useStoredAnswer(result?.newCall ?? call)
  const isRunning = standing === 'running' || standing === 'waiting for approval'
  const instead = isRunning ? (
    <UnderWay call={open} since={open?.startedAt} />
  ) : standing === 'waiting' ? (
    'It has not been sent yet.'
  ) : result && standing !== 'skipped' ? (
    'No answer is stored.'
  ) : (
    'It was not sent.'
  )
  const durationMs = result?.durationMs ?? null
  const after: Side =
    typeof result?.newCall === 'number' ? { ...stored, durationMs } : { text: null, durationMs, instead }
  const title = spellHidden(planned.name ?? planned.method)
  return <Outcome {...{ server, title, standing, result, before, after }} />
}
