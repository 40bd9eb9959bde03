// The dialog's fields as typed, and what they ask for.
import type { Input } from '../../shared/api.ts'
import { filterTerm } from '../../shared/filter/parse.ts'
import { parseDuration } from '../../shared/format.ts'
import { prettyPrint, textAt } from '../../shared/json-text.ts'
import type { CallRow } from '../../shared/model.ts'
import { LONGEST_DELAY_MS, type OverrideEffect } from '../../shared/overrides.ts'
import { MASK } from '../../shared/secrets.ts'
import { rpc } from '../api/connection.ts'
import type { Kind } from './state.ts'

export interface Draft {
  kind: Kind
  filter: string
  arguments: 'these' | 'any'
  sessions: 'this' | 'any'
  times: string
  delay: string
  code: string
  message: string
}

function filterFor({ server, method, name }: CallRow): string {
  const isTool = method === 'tools/call' && name !== null
  const fields = { server, method: isTool ? null : method, [isTool ? 'tool' : 'name']: name }
  return Object.entries(fields)
    .flatMap(([field, value]) => (value === null ? [] : filterTerm(field, value.replaceAll(MASK, '*'))))
    .join(' ')
}

export const draftOf = (kind: Kind, call: CallRow | undefined, isLive: boolean): Draft => ({
  kind,
  filter: call ? filterFor(call) : '',
  arguments: call && kind === 'answer' ? 'these' : 'any',
  sessions: isLive ? 'this' : 'any',
  times: '',
  delay: '2s',
  code: '-32603',
  message: 'Injected failure',
})

/** The call's recorded answer with its secrets masked, or an empty one. */
export async function startingAnswer(call: CallRow | undefined): Promise<string> {
  const detail = call && (await rpc.call('calls.get', { id: call.id }))
  const frame = detail?.frames.findLast(({ kind }) => kind === 'response')
  const whole = frame?.truncated ? await rpc.call('frames.get', { id: frame.id }) : frame
  const text = whole && !whole.truncated ? whole.text : '{}'
  const [result, error] = [textAt(text, ['result']), textAt(text, ['error'])]
  const empty = !call || call.method === 'tools/call' ? '{"content":[{"type":"text","text":""}]}' : '{}'
  return prettyPrint(error && !result ? `{"error":${error}}` : `{"result":${result ?? empty}}`)
}

function effectOf({ kind, delay, code, message }: Draft, text: string): OverrideEffect {
  if (kind === 'answer') return { kind, text }
  if (kind === 'tool-error') return { kind, message }
  if (kind === 'rpc-error') {
    if (!/^-?\d{1,15}$/.test(code.trim())) throw new Error('The code must be an integer, such as -32603.')
    return { kind, code: Number(code), message }
  }
  const ms = parseDuration(delay) ?? 0
  if (ms < 1 || ms > LONGEST_DELAY_MS) throw new Error('The delay must be a time from 1ms to 1h, such as 2s.')
  return { kind, ms }
}

/** Throws what is wrong with a field. */
export function readDraft(draft: Draft, answer: string, call: CallRow | undefined): Input<'overrides.add'> {
  const times = draft.times.trim()
  if (!/^(?:[1-9]\d{0,8})?$/.test(times))
    throw new Error('Times must be a whole number from 1, or empty for always.')
  return {
    filter: draft.filter,
    session: call && draft.sessions === 'this' ? call.session : null,
    times: times ? Number(times) : null,
    effect: effectOf(draft, answer),
    call: call && { id: call.id, isForItsArguments: draft.arguments === 'these' },
  }
}
