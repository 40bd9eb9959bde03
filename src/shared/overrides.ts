// An override answers, fails or delays the live calls that match it. It ends with the app that set it.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'

export const LONGEST_DELAY_MS = 3_600_000

const effect = z.discriminatedUnion('kind', [
  /** `text` is a JSON object with either `result` or `error`. */
  z.object({ kind: z.literal('answer'), text: z.string() }),
  z.object({ kind: z.literal('delay'), ms: z.number().min(1).max(LONGEST_DELAY_MS) }),
  /** A failed result, which reaches the model. It matches tool calls only. */
  z.object({ kind: z.literal('tool-error'), message: z.string() }),
  z.object({ kind: z.literal('rpc-error'), code: z.number().int(), message: z.string() }),
])
export type OverrideEffect = z.output<typeof effect>

const draft = z.object({
  filter: z.string(),
  /** Null for any. */
  session: z.string().nullable().default(null),
  /** How many calls it takes, over all sessions. Null for no end. */
  times: z.number().int().min(1).nullable().default(null),
  effect,
})

export interface Override extends z.output<typeof draft> {
  id: string
  enabled: boolean
  /** Where it is for one call's arguments only: their hash, and their start with secrets masked. */
  arguments: { hash: string; summary: string } | null
}

export interface ShownOverride extends Omit<Override, 'effect'> {
  kind: OverrideEffect['kind']
  /** The delay, or the start of the answer or error with secrets masked. */
  detail: string
  hits: number
}

export const isActive = ({ enabled, times, hits }: ShownOverride): boolean =>
  enabled && hits < (times ?? Infinity)

const id = z.string()

export const overridesApi = {
  /** Newest first, which is the order in which they answer. */
  'overrides.list': takes(nothing).gives<ShownOverride[]>(),
  'overrides.add': takes(
    draft.extend({
      /** The call that it was made from. Its recorded answer fills in the secrets that are masked in `effect`. */
      call: z.object({ id: z.number().int(), isForItsArguments: z.boolean() }).optional(),
    }),
  ).gives<ShownOverride[]>(),
  /** One that is used up counts from zero when it is turned on. */
  'overrides.setEnabled': takes(z.object({ ids: z.array(id), enabled: z.boolean() })).gives<
    ShownOverride[]
  >(),
  'overrides.delete': takes(z.object({ id })).gives<ShownOverride[]>(),
}

export interface OverridesEvents {
  /** As `overrides.list` gives them, whenever one changes. */
  overrides: ShownOverride[]
}
