// A mock of outgoing calls, as the window shows it.
import { UserError } from '../../../shared/errors.ts'
import type { MockCallRow, OutgoingMockCheck } from '../../../shared/mocks.ts'
import type { OutgoingDetail } from '../../../shared/model.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { inputOf, nameOf, problemOf } from '../../../shared/outgoing/labels.ts'
import { specOf } from '../../../shared/outgoing/protocols.ts'
import { shownExchange } from '../../store/exchange-text.ts'
import { parseOutgoingMock } from './file.ts'

const PROBLEM_CHARACTERS = 200

/** Each entry that is chosen asks about the same text again. */
let last: ({ text: string } & ReturnType<typeof parseOutgoingMock>) | undefined

function parsed(text: string) {
  if (last?.text !== text) last = { text, ...parseOutgoingMock(text) }
  return last
}

function rowOf(call: Exchange, index: number, line = 1): MockCallRow {
  const { exchange } = shownExchange(problemOf(call) === null ? { ...call, response: undefined } : call)
  return {
    index,
    protocol: call.protocol,
    name: nameOf(exchange),
    summary: inputOf(exchange),
    problem: problemOf(exchange)?.slice(0, PROBLEM_CHARACTERS) ?? null,
    line,
  }
}

export function checkOutgoingMock(text: string): OutgoingMockCheck {
  const { mock, lines, problems } = parsed(text)
  return {
    kind: 'outgoing',
    problems,
    entries: mock?.calls.map((call, index) => rowOf(call, index, lines[index])) ?? null,
    tcp: mock?.services.map(specOf) ?? [],
  }
}

export function callInMock(text: string, index: number, reveal: boolean): OutgoingDetail {
  const call = parsed(text).mock?.calls[index]
  if (!call) throw new UserError('The mock no longer has this entry.', 'not-found')
  return shownExchange(call, reveal)
}
