import { tryParse } from '../../shared/json-text.ts'
import { clean, secretsIn } from '../share/secrets.ts'
import type { Entry, Mock, Outcome } from './model.ts'

export function mockWithoutSecrets(mock: Mock): { mock: Mock; removed: number } {
  let removed = 0
  function cleaned(json: string): string {
    const { text, kinds } = clean(json, secretsIn)
    removed += kinds.length
    return text
  }
  function cleanOutcome(outcome: Outcome): Outcome {
    if ('result' in outcome) return { result: cleaned(outcome.result) }
    return 'error' in outcome ? { error: cleaned(outcome.error) } : outcome
  }
  const cleanEntry = ({ params, asks, progress, outcome, ...rest }: Entry): Entry => ({
    ...rest,
    params: cleaned(params),
    asks: asks.map((round) => round.map((question) => ({ ...question, params: cleaned(question.params) }))),
    progress: progress.map(cleaned),
    outcome: cleanOutcome(outcome),
  })
  const { info, capabilities, instructions } = mock.server
  const server = {
    info: info && cleaned(info),
    capabilities: capabilities && cleaned(capabilities),
    instructions: instructions && String(tryParse(cleaned(JSON.stringify(instructions)))),
  }
  const entries = mock.entries.map(cleanEntry)
  return { mock: { ...mock, server, entries }, removed }
}
