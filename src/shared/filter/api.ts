// Saved filters, and the values that complete a filter.
import { z } from 'zod'
import { nothing, takes } from '../api-call.ts'

export interface SavedFilter {
  name: string
  filter: string
}

export interface FieldValue {
  value: string
  /** What it stands for, where the value does not say. */
  hint: string | null
}

export const LONGEST_FILTER_NAME = 80
const name = z.string().trim().min(1, 'Give the filter a name.').max(LONGEST_FILTER_NAME)

export const filtersApi = {
  /** In order of name, as the other two also give them. */
  'filters.list': takes(nothing).gives<SavedFilter[]>(),
  /** Rejects a name that is taken, unless by the filter that this one `replaces`. */
  'filters.save': takes(z.object({ name, filter: z.string(), replaces: z.string().optional() })).gives<
    SavedFilter[]
  >(),
  'filters.delete': takes(z.object({ name: z.string() })).gives<SavedFilter[]>(),
  /** Recorded values of a field that contain `text`. The field `args` gives names, and `args.NAME` values. */
  'filters.values': takes(
    z.object({ field: z.string(), text: z.string(), session: z.string().optional() }),
  ).gives<FieldValue[]>(),
}
