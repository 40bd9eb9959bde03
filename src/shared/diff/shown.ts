// Values as a diff shows them. Taken out of its message, a secret no longer has its name beside it.
import { findSecrets, isSecretName, MASK, maskSecrets } from '../secrets.ts'

export const isSecretKey = (key: string): boolean =>
  isSecretName(key) &&
  findSecrets(`{${JSON.stringify(key)}:"value"}`).some(({ start }) => start > key.length + 2)

export function maskedText({ text, isSecret }: { text: string; isSecret: boolean }): string {
  const isBare = /^(?:null|true|false|""|"\[REDACTED\]"|\[\])$|^\{/.test(text)
  return isSecret && !isBare ? `"${MASK}"` : maskSecrets(text)
}

const LONGEST = 160
const LEAD = 24

/** Short forms of two texts, which take in the first place where they differ, `lead` characters in. */
export function excerpts(
  before: string | null,
  after: string | null,
  lead = LEAD,
): [string | null, string | null] {
  let same = 0
  if (before && after && before !== after) while (before[same] === after[same]) same++
  const from = same < 2 * lead ? 0 : same - lead
  const cut = (text: string | null) =>
    text &&
    (from > 0 ? '…' : '') +
      text.slice(from, from + LONGEST).replaceAll(/\s*[\r\n]\s*/g, ' ') +
      (text.length > from + LONGEST ? '…' : '')
  return [cut(before), cut(after)]
}
