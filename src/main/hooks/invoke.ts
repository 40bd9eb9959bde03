// One call of a hook's function: a message's text goes in, and what should become of it comes out.
import { isObject, type JsonObject } from '../../shared/json-text.ts'
import { responseFlaw } from '../../shared/response-flaw.ts'
import { parseExactly, rewrite } from './exact-json.ts'

export const HOOK_FUNCTIONS = ['onRequest', 'onResponse'] as const
export type HookFunction = (typeof HOOK_FUNCTIONS)[number]

export interface Invocation {
  name: HookFunction
  text: string
  context: JsonObject
  /** Of a response: the text of what it answers. */
  request?: string
}

/** `text` is the whole message that goes on, or that answers. */
export type Verdict =
  { kind: 'untouched' } | { kind: 'changed' | 'answered'; text: string } | { kind: 'failed'; problem: string }

function flawIn(message: JsonObject, isResponse: boolean): string | undefined {
  if (isResponse) return responseFlaw(message)
  if (typeof message.method !== 'string') return 'a request needs a "method"'
  if ('result' in message || 'error' in message) return 'a request cannot have "result" or "error"'
  return message.params === undefined || typeof message.params === 'object'
    ? undefined
    : '"params" must be an object'
}

/** Rejects with whatever the hook throws. */
export async function invoke(
  run: (message: unknown, context: unknown) => unknown,
  { name, text, context, request }: Invocation,
): Promise<Verdict> {
  const message = parseExactly(text) as JsonObject
  const { jsonrpc, id } = message
  const given =
    (await run(message, request ? { ...context, request: parseExactly(request) } : context)) ?? message
  if (!isObject(given))
    return {
      kind: 'failed',
      problem: `returned ${Array.isArray(given) ? 'an array' : `a ${typeof given}`}, which is no message`,
    }
  const envelope = jsonrpc === undefined ? { id } : { jsonrpc, id }
  const whole = { ...('id' in given ? {} : envelope), ...given, ...envelope }
  const written = rewrite(text, whole)
  if (written === text) return { kind: 'untouched' }
  const isAnswer = name === 'onRequest' && !('method' in given) && ('result' in given || 'error' in given)
  const flaw = flawIn(JSON.parse(written) as JsonObject, isAnswer || name === 'onResponse')
  if (flaw) return { kind: 'failed', problem: `gave a message that is not valid: ${flaw}` }
  return { kind: isAnswer ? 'answered' : 'changed', text: written }
}
