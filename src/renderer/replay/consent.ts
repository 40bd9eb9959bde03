// Everything that comes before a replay: its plan, where it goes, and the user's agreement.
import { messageOf } from '../../shared/errors.ts'
import type { Consent, Destination, MissingValue, ReplayPlan, Subject } from '../../shared/replay.ts'
import { rpc } from '../api/connection.ts'
import { change, replayOf, useReplays, type Agreement, type Replay } from './state.ts'

/** One call goes to the live session if it can. A whole run would disturb it, and gets a fresh copy. */
export function destinationOf(replay: Replay, plan: ReplayPlan | undefined): Destination {
  return replay.to ?? (replay.kind === 'draft' && !plan?.obstacles.live ? 'live' : 'fresh')
}

export const missingFor = (plan: ReplayPlan, to: Destination): MissingValue[] => [
  ...((to === 'fresh' && plan.fresh?.missing) || []),
  ...plan.missing,
]

export const unseenServer = (plan: ReplayPlan, to: Destination) =>
  to === 'fresh' && plan.fresh?.needsConfirming ? plan.fresh : undefined

/** Empty if nothing has to be asked. */
export function questionsOf(plan: ReplayPlan, to: Destination): string {
  const needed = missingFor(plan, to).flatMap(({ key, isOptional }) => (isOptional ? [] : key))
  const all = [plan.tools, needed, unseenServer(plan, to)?.stamp ?? []]
  return all.flat().length === 0 ? '' : JSON.stringify([to, all])
}

/** Of the values typed so far, those that this replay has a use for. */
export const valuesFor = (
  plan: ReplayPlan,
  to: Destination,
  typed: Consent['values'] = {},
): Consent['values'] =>
  Object.fromEntries(missingFor(plan, to).flatMap(({ key }) => (typed[key] ? [[key, typed[key]]] : [])))

async function agree(replay: Replay, plan: ReplayPlan, to: Destination): Promise<Consent | undefined> {
  const questions = questionsOf(plan, to)
  const before = replay.agreement
  if (!replayOf(replay.id)?.wantsToBeAsked) {
    if (questions === '') return { tools: false, values: valuesFor(plan, to, before?.consent.values) }
    if (before?.stands && before.questions === questions) return before.consent
  }
  useReplays.getState().question?.answer(undefined)
  const agreement = await new Promise<Agreement | undefined>((answer) =>
    useReplays.setState({ question: { plan, to, before, answer } }),
  )
  useReplays.setState(({ question }) => ({ question: question?.plan === plan ? null : question }))
  if (agreement) change(replay, { agreement })
  return agreement?.consent
}

/** Calls `go` unless the user declines. Whatever goes wrong becomes the replay's `error`. */
export async function begin(
  replay: Replay,
  subject: Subject,
  go: (to: Destination, consent: Consent, plan: ReplayPlan) => Promise<void>,
): Promise<void> {
  if (replayOf(replay.id)?.isPreparing) return
  change(replay, { isPreparing: true, error: undefined })
  try {
    const plan = await rpc.call('replay.prepare', { subject })
    const to = destinationOf(replay, plan)
    const obstacle = plan.obstacles[to]
    if (obstacle !== null) throw new Error(obstacle)
    const consent = await agree(replay, plan, to)
    if (consent && replayOf(replay.id)) await go(to, consent, plan)
  } catch (error) {
    change(replay, { error: messageOf(error) })
  } finally {
    change(replay, { isPreparing: false, wantsToBeAsked: false })
  }
}
