// A server of 2026-07-28 puts its questions in a result, and is then called again with the answers.
import { setTimeout as sleep } from 'node:timers/promises'
import { fieldsOf, objectOf, stringAt, unlessEmpty, withFields } from '../../../shared/json-fields.ts'
import { failure, INTERNAL_ERROR } from '../../protocol/eras.ts'
import type { Caller, Outcome } from './backend.ts'

const MOST_ROUNDS = 20
/** Before coming back to a server that asked nothing, and only wants time. */
const PAUSE_MS = 250

async function answersTo(questions: string | undefined, caller: Caller): Promise<Outcome> {
  const answers = new Map<string, string>()
  for (const [key, question] of fieldsOf(questions)) {
    const [method, params] = [stringAt(question, 'method') ?? '', fieldsOf(question).get('params') ?? '{}']
    caller.onWaiting?.(true)
    const answer = await caller.ask(method, params, caller.signal).finally(() => caller.onWaiting?.(false))
    if ('error' in answer) return answer
    answers.set(key, answer.result)
  }
  if (answers.size === 0) await sleep(PAUSE_MS, undefined, { signal: caller.signal })
  return { result: objectOf(answers) }
}

export async function followRounds(
  first: string,
  caller: Caller,
  send: (params: string) => Promise<Outcome>,
): Promise<Outcome> {
  for (let round = 1, params = first; ; round++) {
    const outcome = await send(params)
    if ('error' in outcome || !outcome.result.includes('input_required')) return outcome
    const fields = fieldsOf(outcome.result)
    if (fields.get('resultType') !== '"input_required"') return outcome
    if (round === MOST_ROUNDS)
      return failure(INTERNAL_ERROR, `The server still asks for input after ${MOST_ROUNDS} rounds.`)
    const answers = await answersTo(fields.get('inputRequests'), caller)
    if ('error' in answers) return answers
    params = withFields(first, {
      inputResponses: unlessEmpty(answers.result),
      requestState: fields.get('requestState'),
    })
  }
}
