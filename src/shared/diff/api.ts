// Comparing what is stored. The service does it, since the window cannot see a change of a secret.
import { z } from 'zod'
import { takes } from '../api-call.ts'
import type { Change, ListKind } from '../catalogue.ts'
import type { CallRow } from '../model.ts'
import type { JsonChange } from './json.ts'
import type { DiffView } from './view.ts'

export const CALL_KINDS = ['changed', 'missing', 'added', 'slower'] as const
export type CallKind = (typeof CALL_KINDS)[number]
export type CallCounts = Record<CallKind | 'same', number>

export type ComparedCall = Pick<CallRow, 'id' | 'status' | 'durationMs'>

export interface CallDifference extends Pick<CallRow, 'requester' | 'method' | 'name' | 'summary'> {
  /** A call that is both changed and slower is `changed`. */
  kind: CallKind
  before: ComparedCall | null
  after: ComparedCall | null
  changes: JsonChange[]
}

export interface SessionDiff {
  counts: CallCounts
  /** In order: the first few hundred of each kind, each with its first change. */
  calls: CallDifference[]
}

export interface CallDiff {
  before: CallRow | null
  after: CallRow | null
  request: DiffView
  response: DiffView
}

export type Section = ListKind | 'instructions' | 'capabilities'

export interface CatalogueDifference extends Pick<Change, 'kind'> {
  section: Section
  /** Null for the instructions and the capabilities. */
  name: string | null
  view: DiffView
}

export interface CatalogueDiff {
  differences: CatalogueDifference[]
  compared: Section[]
  /** What only one side knows. */
  skipped: Section[]
}

export const LARGEST_CATALOGUE = 64_000_000

const id = z.number().int()
const ignore = z.array(z.string()).default([])
/** A session's id, or a file that `scan` wrote. */
const catalogue = z.union([z.string(), z.object({ name: z.string(), text: z.string() })])
export type CatalogueSource = z.output<typeof catalogue>

export const diffApi = {
  /** A call that is null counts as empty. */
  'diff.calls': takes(
    z.object({ before: id.nullable(), after: id.nullable(), ignore, reveal: z.boolean().default(false) }),
  ).gives<CallDiff>(),
  /** The same server's last call before this one with the same method and name, in any session. */
  'diff.previous': takes(z.object({ id })).gives<number | null>(),
  /** Rejects if another is asked for meanwhile. */
  'diff.sessions': takes(z.object({ before: z.string(), after: z.string(), ignore })).gives<SessionDiff>(),
  'diff.catalogues': takes(z.object({ before: catalogue, after: catalogue, ignore })).gives<CatalogueDiff>(),
}
