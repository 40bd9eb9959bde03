import { membersOf, prettyPrint, tryParse } from './json-text.ts'

const DEEPEST = 64

function respelt(text: string, sortsKeys: boolean, depth: number): string {
  if (text.startsWith('"')) return text.includes('\\') ? (JSON.stringify(tryParse(text)) ?? text) : text
  if (depth === DEEPEST || !/^[{[]/.test(text)) return text
  const members = membersOf(text).map(
    ({ key, start, end }) =>
      (typeof key === 'string' ? `${JSON.stringify(key)}:` : '') +
      respelt(text.slice(start, end), sortsKeys, depth + 1),
  )
  return text.startsWith('[')
    ? `[${members.join()}]`
    : `{${(sortsKeys ? members.toSorted() : members).join()}}`
}

/** One value a line, with no needless escapes. Numbers keep their digits. */
export const readableJson = (text: string): string => prettyPrint(respelt(text.trim(), false, 0))

/** The same with sorted keys, so that a diff shows only what means something. */
export const comparableJson = (text: string): string => prettyPrint(respelt(text.trim(), true, 0))
