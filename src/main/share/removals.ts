// Compares a text from which secrets were removed with one that still has them.
import { fitsParts } from '../../shared/filter/wildcard.ts'
import { membersOf, tryParse } from '../../shared/json-text.ts'
import { REDACTED } from '../../shared/secrets.ts'

const DEEPEST = 64

/** What `whole` has in each place where `cut` has `REDACTED`. Undefined if they differ elsewhere, or there is none. */
export function removedFrom(cut: string, whole: string): string[] | undefined {
  const removed: string[] = []
  const fits = fitsParts(whole, cut.split(REDACTED), (gap) => removed.push(gap))
  return fits && removed.length > 0 ? removed : undefined
}

/**
 * The JSON text `whole`, with a word taken out wherever `cut` lacks one in the same place. An export also removes
 * names in folders and repeats of a secret, which cannot be recognised in one message alone.
 */
export function withRemovalsOf(cut: string, whole: string, depth = 0): string {
  if (!cut.includes(REDACTED) || cut[0] !== whole[0] || depth > DEEPEST) return whole
  if (cut.startsWith('"')) {
    const [ours, theirs] = [String(tryParse(cut)), String(tryParse(whole))]
    if ([ours, theirs].every((text) => /^[{[]/.test(text) && tryParse(text) !== undefined))
      return JSON.stringify(withRemovalsOf(ours, theirs, depth + 1))
    return removedFrom(ours, theirs)?.every((word) => /^\S+$/.test(word)) ? cut : whole
  }
  const members = new Map(membersOf(cut).map(({ key, start, end }) => [key, cut.slice(start, end)]))
  let [text, at] = ['', 0]
  for (const { key, start, end } of membersOf(whole)) {
    text +=
      whole.slice(at, start) + withRemovalsOf(members.get(key) ?? '', whole.slice(start, end), depth + 1)
    at = end
  }
  return text + whole.slice(at)
}
