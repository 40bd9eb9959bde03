// A violation is a fault together with the revisions in which it is one.
import type { Severity } from '../../../shared/model.ts'
import type { Fault } from '../check.ts'

const FIRST = '2024-11-05'
const LAST_LEGACY = '2025-11-25'
export const STATELESS = '2026-07-28'
export const LEGACY_REVISIONS = [FIRST, '2025-03-26', '2025-06-18', LAST_LEGACY]

/** Revisions are dates, so they compare as text. Both ends count. */
export type Revisions = readonly [first: string, last: string]

export const since = (first: string): Revisions => [first, STATELESS]
export const ALL = since(FIRST)
export const MODERN = since(STATELESS)
export const LEGACY: Revisions = [FIRST, LAST_LEGACY]
export const STREAMABLE: Revisions = ['2025-03-26', LAST_LEGACY]

/** Traffic of an unknown revision has no `_meta` to name one, and is held to what every legacy revision demands. */
export const isWithin = (revision: string | null, [first, last]: Revisions): boolean =>
  revision === null ? first === FIRST && last >= LAST_LEGACY : first <= revision && revision <= last

export interface Violation {
  fault: Fault
  revisions: Revisions
}

/** Every violation defined so far. */
export const CATALOGUE: Violation[] = []

const definer = (severity: Severity) => (code: string, revisions: Revisions, title: string, fix: string) => {
  const violation: Violation = { fault: { code, severity, title, fix }, revisions }
  CATALOGUE.push(violation)
  return violation
}
export const error = definer('error')
export const warning = definer('warning')
export const note = definer('note')
