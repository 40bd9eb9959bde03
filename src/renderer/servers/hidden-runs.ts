// Hidden characters in prose, where line endings and the parts of an emoji are no cause for alarm.
import { tokenEnd, tryParse } from '../../shared/json-text.ts'
import { codePointOf, hasHidden, splitAtHidden } from '../components/hidden-characters.ts'

export type Run = { kind: 'text' | 'tags' | 'hidden'; text: string }

const TAG_OFFSET = 0xe0000
const LONGEST_NAMED_RUN = 3
const isTag = (character: string) => /[\u{E0020}-\u{E007E}]/u.test(character)

function isHarmless(character: string, before: string, after: string): boolean {
  if (character === '\r') return after.startsWith('\n')
  if (character === '\uFE0F') return /\p{Extended_Pictographic}$/u.test(before) || after.startsWith('\u20E3')
  return (
    character === '\u200D' &&
    /\p{Extended_Pictographic}(?:\uFE0F|\p{Emoji_Modifier})?$/u.test(before) &&
    /^\p{Extended_Pictographic}/u.test(after)
  )
}

/** The text of a run of `tags` is what they spell. */
export function runsOf(text: string): Run[] {
  const runs: Run[] = []
  let at = 0
  for (const [index, part] of splitAtHidden(text).entries()) {
    const end = at + part.length
    const isText =
      index % 2 === 0 || isHarmless(part, text.slice(Math.max(0, at - 4), at), text.slice(end, end + 2))
    const kind = isText ? 'text' : isTag(part) ? 'tags' : 'hidden'
    const shown = kind === 'tags' ? String.fromCodePoint((part.codePointAt(0) ?? 0) - TAG_OFFSET) : part
    const last = runs.at(-1)
    if (last?.kind === kind) last.text += shown
    else if (part) runs.push({ kind, text: shown })
    at = end
  }
  return runs
}

export function nameOfRun(hidden: string): string {
  const characters = Array.from(hidden)
  const more = characters.length - LONGEST_NAMED_RUN
  return (
    characters.slice(0, LONGEST_NAMED_RUN).map(codePointOf).join(' ') + (more > 0 ? ` and ${more} more` : '')
  )
}

export const hidesText = (text: string): boolean =>
  hasHidden(text) && runsOf(text).some(({ kind }) => kind !== 'text')

/** Every key and string of a JSON text, without its escapes. */
export function stringsIn(json: string): string[] {
  const strings: string[] = []
  for (let at = json.indexOf('"'), end = 0; at >= 0; at = json.indexOf('"', end))
    strings.push(String(tryParse(json.slice(at, (end = tokenEnd(json, at))))))
  return strings
}
