import type { CheckedInput } from '../../shared/api.ts'
import type { DryRun } from '../../shared/policies.ts'
import { dryRun } from '../policy/dry-run.ts'
import { validPolicy } from '../policy/policy-files.ts'
import { callsById } from '../store/calls.ts'
import type { Database } from '../store/database.ts'
import { recordedCalls } from '../store/tools.ts'

const MOST_JUDGED = 10_000
const MOST_SHOWN = 500

export function dryRunOnStore(db: Database, { server, text }: CheckedInput<'calls.dryRun'>): DryRun {
  const policy = validPolicy(text)
  return db.read(() => {
    const { judged, stops } = dryRun(policy, recordedCalls(db, server, MOST_JUDGED))
    const shown = stops.slice(0, MOST_SHOWN)
    const rows = new Map(
      callsById(
        db,
        shown.map(({ id }) => id),
      ).map((row) => [row.id, row]),
    )
    const held = stops.filter(({ outcome }) => outcome === 'held').length
    const stopped = shown.flatMap(({ id, ...stop }) => {
      const call = rows.get(id)
      return call ? { call, ...stop } : []
    })
    return { judged, denied: stops.length - held, held, stopped }
  })
}
