import { tryParse } from '../../shared/json-text.ts'
import { Redactor } from '../share/redactor.ts'
import type { Entry, Mock, Outcome } from './model.ts'

/** Passes each JSON text of a mock through `cleaned`. */
function mapped(mock: Mock, cleaned: (json: string) => string): Mock {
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
  return { ...mock, server, entries: mock.entries.map(cleanEntry) }
}

/** `secrets` are removed wherever they appear, as the mock's own are. */
export function mockWithoutSecrets(mock: Mock, secrets: string[] = []): { mock: Mock; removed: number } {
  // A client acts on the paths that a mock gives it.
  const redactor = new Redactor(true, { keepsFolders: true })
  for (const secret of secrets) redactor.known.add(secret)
  mapped(mock, (json) => {
    redactor.known.learn(json)
    return json
  })
  return { mock: mapped(mock, (json) => redactor.text('the mock', json)), removed: redactor.removed }
}
