// What a person typed for an override is checked, and completed from the call that it was made from.
import { randomUUID } from 'node:crypto'
import type { CheckedInput, Handlers } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { isObject, membersOf, textAt, tryParse } from '../../shared/json-text.ts'
import { isOutgoing } from '../../shared/model.ts'
import type { Override } from '../../shared/overrides.ts'
import { responseFlaw } from '../../shared/response-flaw.ts'
import { MASK, maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { argumentsHash } from '../guard/override-match.ts'
import { checkFilter } from './intercept-settings.ts'

export type Calls = Handlers<'calls.get' | 'frames.bytes'>

const refusal = (message: string) => new UserError(message, 'usage')
const hasMask = (text: string) => text.replaceAll('\\u2022', '•').includes(MASK)

/** Puts back each masked string that is still as it was shown, and where it was. */
function withSecrets(text: string, recorded: string, path: (string | number)[] = []): string {
  if (!hasMask(text)) return text
  if (text.startsWith('"')) {
    const real = textAt(recorded, path)
    const shown = [maskSecrets(recorded), recorded].map((each) => tryParse(textAt(each, path) ?? ''))
    if (real !== undefined && shown.includes(tryParse(text))) return real
    throw refusal(
      `${path.join('.')} holds ${MASK} in place of a secret, and was changed or moved. Type over the bullets.`,
    )
  }
  return membersOf(text).reduceRight((whole, { key, start, end }) => {
    if (hasMask(String(key)))
      throw refusal(`A key holds ${MASK} in place of a secret. Type over the bullets.`)
    return (
      whole.slice(0, start) + withSecrets(text.slice(start, end), recorded, [...path, key]) + whole.slice(end)
    )
  }, text)
}

function checkedAnswer(text: string, recorded: string): string {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw refusal(`The response is not valid JSON: ${messageOf(error)}.`)
  }
  const flaw = isObject(value) ? responseFlaw(value) : 'it must be a JSON object'
  if (flaw) throw refusal(`The response is not valid: ${flaw}.`)
  return withSecrets(text, recorded).replaceAll(/\s*[\r\n]\s*/g, '')
}

/** The last request of a call as it went on, and the last answer, with their secrets. */
async function messagesOfCall(calls: Calls, id: number) {
  const { call, frames } = await calls['calls.get']({ id, reveal: false })
  if (isOutgoing(call)) throw refusal('An override answers MCP calls only, and this is an outgoing call.')
  const [request = '', response = ''] = await Promise.all(
    [['request', 'edit'], ['response']].map(async (kinds) => {
      const frame = frames.findLast(({ kind }) => kinds.includes(kind))
      return frame && Buffer.from(await calls['frames.bytes']({ id: frame.id }), 'base64').toString()
    }),
  )
  return { request, response, summary: call.summary }
}

export async function overrideFrom(
  { call, ...draft }: CheckedInput<'overrides.add'>,
  calls: Calls,
): Promise<Override> {
  const filter = draft.filter.trim()
  if (filter === '') throw refusal('Give a filter, such as tool:search. For every tool call it is tool:*.')
  checkFilter(filter, 'override')
  const { request = '', response = '', summary = '' } = call ? await messagesOfCall(calls, call.id) : {}
  if (call?.isForItsArguments && textAt(request, ['params', 'arguments'])?.includes(REDACTED))
    throw refusal(
      'A secret in these arguments was not recorded, so no call would match them. Choose any arguments.',
    )
  const { effect } = draft
  if ('message' in effect && hasMask(effect.message))
    throw refusal(`The message holds ${MASK} in place of a secret. Type over the bullets.`)
  return {
    ...draft,
    filter,
    effect: effect.kind === 'answer' ? { ...effect, text: checkedAnswer(effect.text, response) } : effect,
    id: randomUUID(),
    enabled: true,
    arguments: call?.isForItsArguments ? { hash: argumentsHash(request), summary } : null,
  }
}
