// Pieces of help and option parsing that several commands share.
import { InvalidArgumentError, Option } from 'commander'
import { DURATION_HELP, durationFrom } from '../outgoing/mocks/duration.ts'

export const examples = (...lines: string[]): string =>
  ['\nExamples:', ...lines.map((line) => `  ${line}`)].join('\n')

export const jsonOption = (): Option => new Option('--json', 'print one JSON object a line')

export const sessionOption = (): Option =>
  new Option('-s, --session <session>', 'a session id, a unique start of one, or "last"')

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value]

export const wholeNumber =
  (most = Number.MAX_SAFE_INTEGER) =>
  (text: string): number => {
    if (/^\d+$/.test(text) && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(
      `Give a whole number${most < Number.MAX_SAFE_INTEGER ? ` up to ${most}` : ''}.`,
    )
  }

export function duration(text: string): number {
  const ms = durationFrom(text)
  if (ms === undefined) throw new InvalidArgumentError(DURATION_HELP)
  return ms
}
