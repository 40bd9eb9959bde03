// A call of 2026-07-28 may take several rounds, each with the server's new state and the client's recorded input.
import { entriesOf, objectOf, stringAt } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import type { Round } from '../store/transcript.ts'
import { questionOf, withValue } from './text.ts'

export const wantsInput = (response: string): boolean =>
  stringAt(response, 'result', 'resultType') === 'input_required'

const questionsIn = (response: string | null | undefined) =>
  entriesOf(textAt(response ?? '', ['result', 'inputRequests']))

interface Input {
  key: string
  /** Undefined where the recording began after the question. */
  question: string | undefined
  answer: string
}

/** `inputOf` gives the `inputResponses` of a recorded request. */
export const recordedInput = (turns: Round[], inputOf: (request: string) => string | undefined): Input[] =>
  turns.flatMap(({ request }, index) => {
    const questions = new Map(questionsIn(turns[index - 1]?.response))
    return entriesOf(inputOf(request)).map(([key, answer]) => ({ key, answer, question: questions.get(key) }))
  })

/** Takes what it uses out of `inputs`. Throws if the server asks for something else. */
export function nextRound(first: string, response: string, inputs: Input[]): string {
  const answers = questionsIn(response).map(([key, asked]): [string, string] => {
    const method = stringAt(asked, 'method')
    const alike = inputs.filter(({ question }) => !question || stringAt(question, 'method') === method)
    const input =
      alike.find(({ question }) => question && questionOf(question) === questionOf(asked)) ??
      alike.find((each) => each.key === key)
    if (!input)
      throw new Error(`The server asks for input ("${key}", ${method}) that the recording does not have.`)
    inputs.splice(inputs.indexOf(input), 1)
    return [key, input.answer]
  })
  const state = textAt(response, ['result', 'requestState'])
  const text = answers.length > 0 ? withValue(first, ['params', 'inputResponses'], objectOf(answers)) : first
  return state === undefined ? text : withValue(text, ['params', 'requestState'], state)
}
