// A blank is a place where a secret was left out of a recording. Each has a key, under which the user supplies it.
import { formatPath } from '../../shared/diff/paths.ts'
import { UserError } from '../../shared/errors.ts'
import { isObject, textAt, tryParse } from '../../shared/json-text.ts'
import type { MissingValue } from '../../shared/replay.ts'
import { MASK, maskSecrets, REDACTED } from '../../shared/secrets.ts'
import { inString, valueAround } from './text.ts'

/** Gives the value for a blank. While a replay is planned, it only takes note of the blank. */
export type Supply = (missing: MissingValue) => string | undefined

/** What `work` would have to be supplied with. */
export function missingIn(work: (supply: Supply) => unknown): MissingValue[] {
  const missing = new Map<string, MissingValue>()
  work((each) => void missing.set(each.key, each))
  return [...missing.values()]
}

const numbered = (text: string, count: number, mark: string) => (count > 1 ? text + mark + count : text)

/** A word of a command line, or a URL. */
export function filledWord(word: string, blank: Omit<MissingValue, 'isOptional'>, supply: Supply): string {
  let count = 0
  return word.replaceAll(REDACTED, () => {
    const [key, label] = [numbered(blank.key, ++count, '#'), numbered(blank.label, count, ', part ')]
    return supply({ ...blank, key, label, isOptional: false }) ?? REDACTED
  })
}

const QUOTED_BLANK = /"\[REDACTED\]"|\[REDACTED\]/g

/** `owner` is the tool or method. Its calls share the value of each place. */
export function filledMessage(text: string, owner: string, supply: Supply): string {
  const counts = new Map<string, number>()
  return text.replaceAll(QUOTED_BLANK, (found: string, at: number) => {
    const { path } = valueAround(text, at)
    const place = formatPath(path.slice(1))
    const count = (counts.get(place) ?? 0) + 1
    counts.set(place, count)
    const value = supply({
      key: numbered(`${owner}.${place}`, count, '#'),
      kind: 'parameter',
      label: numbered(`${place} of ${owner}`, count, ', part '),
      isOptional: false,
    })
    if (value === undefined) return found
    // A payment's credential is an object, and was removed whole.
    const isPayment = String(path.at(-1)).includes('paymentauth') && isObject(tryParse(value))
    return isPayment ? value : found.replace(REDACTED, () => inString(value))
  })
}

/** The window shows secrets masked, so an edit has masks where the user changed nothing. */
export function unmasked(edited: string, recorded: string): string {
  const shown = maskSecrets(recorded)
  let text = edited
  for (let at = text.indexOf(MASK); at >= 0;) {
    const { start, end, path } = valueAround(text, at)
    const [original, masked = ''] = [textAt(recorded, path), textAt(shown, path)]
    const value = tryParse(text.slice(start, end))
    if (original === undefined || typeof value !== 'string' || value !== tryParse(masked))
      throw new UserError(
        `${formatPath(path.slice(1))} was changed but still holds a masked secret. Reveal it, or type the value.`,
        'usage',
      )
    text = text.slice(0, start) + original + text.slice(end)
    at = text.indexOf(MASK, start + original.length)
  }
  return text
}

/** Taking out anything shorter would damage the text around it. */
const SHORTEST_HIDDEN = 4

/** The spellings in which supplied values may come back, longest first. */
export const spellingsOf = (values: string[]): string[] =>
  [...new Set(values.flatMap((value) => [value, inString(value), inString(inString(value))]))]
    .filter((spelling) => spelling.length >= SHORTEST_HIDDEN)
    .toSorted((a, b) => b.length - a.length)
