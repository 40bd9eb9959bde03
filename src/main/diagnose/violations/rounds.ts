// Calls in which the server asks for input, and the client comes back with it.
import { METHODS_WITH_ROUNDS } from '../../protocol/housekeeping.ts'
import { objectOr, stringOr, type Message } from '../../protocol/message.ts'
import { lacking } from './capabilities.ts'
import { resultOf } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { capabilitiesOf } from './stateless.ts'
import { error, MODERN } from './violation.ts'

const MISPLACED = error(
  'input-required-misplaced',
  MODERN,
  'Input was asked for on a method that has no rounds',
  'Ask for input only in tools/call, prompts/get and resources/read.',
)
const EMPTY = error(
  'input-required-empty',
  MODERN,
  'input_required has neither inputRequests nor requestState',
  'Give at least one of the two.',
)
const UNDECLARED = error(
  'input-kind-undeclared',
  MODERN,
  'The server asked for a kind of input that the client did not declare',
  "Check the request's clientCapabilities, and answer with error -32021 if one is missing.",
)
const SAME_ID = error(
  'retry-id-reused',
  MODERN,
  'A retry has the id of the round before',
  'Give every round a new id.',
)
const STATE = error(
  'retry-state-changed',
  MODERN,
  'A retry altered, omitted or invented requestState',
  'Send requestState back exactly as it came, and leave it out if none came.',
)

const KINDS = new Set(['elicitation/create', 'sampling/createMessage', 'roots/list'])

const stateIn = (value: unknown) => (typeof value === 'string' ? keyOf(value) : undefined)

export const rounds: Family = (talk) => {
  /** By call, the round that asked for input. */
  let waiting = new Recent<number | null, { id: string; state: string | undefined }>()
  const issued = new Recent<string, true>()

  function remember(call: number | null, response: Message & { id: string }): void {
    const state = stateIn(resultOf(response).requestState)
    if (call !== null) waiting.set(call, { id: keyOf(response.id), state })
    if (state !== undefined) issued.set(state, true)
  }

  return {
    restart: () => void (waiting = new Recent()),
    own({ call, message }) {
      if (message?.kind === 'response' && resultOf(message).resultType === 'input_required')
        remember(call, message)
    },
    response({ side, message, asked, frame }) {
      const { resultType, inputRequests, requestState } = resultOf(message)
      if (resultType !== 'input_required' || !talk.isModern) return
      remember(frame.call, message)
      if (!asked) return
      const { method } = asked.request
      if (!METHODS_WITH_ROUNDS.has(method))
        talk.report(
          MISPLACED,
          side,
          `The server answered ${method} with input_required. Clients do not retry that method, so the call fails.`,
          { subject: method },
        )
      if (inputRequests === undefined && requestState === undefined)
        talk.report(
          EMPTY,
          side,
          'The server asked for input without saying which. The client can only fail, or repeat the call for ever.',
        )
      for (const question of Object.values(objectOr(inputRequests)).map(objectOr)) {
        const kind = stringOr(question.method) ?? 'no method'
        const need = lacking(
          capabilitiesOf(asked.request),
          'server',
          kind,
          objectOr(question.params),
          talk.revision,
        )
        const cause = KINDS.has(kind)
          ? need && `the request did not declare "${need}"`
          : 'that is no kind of input'
        if (cause)
          talk.report(
            UNDECLARED,
            side,
            `The server asked for ${kind}, but ${cause}. The client cannot answer, so the call fails.`,
            { subject: kind },
          )
      }
    },
    request({ side, message, frame }) {
      if (!talk.isModern || side !== 'client') return
      const before = waiting.get(frame.call)
      const state = stateIn(message.params.requestState)
      if (!before && state === undefined) return
      waiting.delete(frame.call)
      const isIssued = state !== undefined && issued.get(state) === true
      // Where clients are mixed, only the state ties a retry to its own round.
      const isOwnRound = talk.isWhole || (isIssued && state === before?.state)
      if (before?.id === keyOf(message.id) && isOwnRound)
        talk.report(
          SAME_ID,
          side,
          `The client retried ${message.method} under the id ${message.id} again. The server may take it for a duplicate.`,
        )
      if (state === before?.state || isIssued || issued.hasForgotten || talk.isRedacted(message)) return
      // Behind a listener the first round may be in another session.
      if (before ? talk.hasGap : !talk.isWhole) return
      const fault =
        state === undefined
          ? 'left out the requestState that the server gave'
          : before?.state === undefined
            ? 'has a requestState, although the server gave none'
            : 'has a requestState other than the one that the server gave'
      talk.report(
        STATE,
        side,
        `The client's ${message.method} ${fault}. The server will refuse it or start over.`,
      )
    },
  }
}
