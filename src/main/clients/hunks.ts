// A change to a config as a person sees it before agreeing: the changed lines, without their secrets.
import { structuredPatch } from 'diff'
import type { FileEdit } from '../../shared/clients.ts'
import { isObject } from '../../shared/json-text.ts'
import { findSecrets, isSecretName, MASK, REDACTED, replaceSpans } from '../../shared/secrets.ts'
import { commandWithoutKeys, withoutKeys } from './remote.ts'

const CONTEXT = 3
const LONGEST_LINE = 2000
/** Only says where a secret is. */
const REFERENCE = /^(?:Bearer |Basic )?(?:\$\{(?![^}]*:-)[^}]*\}?|\$[A-Z_\d]*|SLUICE_[A-Z_\d]+|[A-Z_\d]+\?)$/
/** Has the look of a key, whatever its name. */
const OPAQUE = /^(?=.*\d)(?=.*[a-z])[\w+=-]{20,}$/i

/** Values that are secret by their place, which a line by itself may not show, each with what stands for it. */
function secretsIn(value: unknown, name = ''): [string, string][] {
  if (isObject(value))
    return Object.entries(value).flatMap(([key, item]) =>
      key === 'env_http_headers' ? [] : secretsIn(item, key),
    )
  if (Array.isArray(value)) {
    const words = value.filter((item) => typeof item === 'string')
    const shown = commandWithoutKeys(words)
    return words.map((word, index) => [
      word,
      /=(?:SLUICE_HEADER_\w+|\w+\?)$/.test(word) ? word : (shown[index] ?? word),
    ])
  }
  if (typeof value !== 'string' || REFERENCE.test(value)) return []
  if (isSecretName(name) || OPAQUE.test(value)) return [[value, MASK]]
  return [[value, /^https?:\/\//i.test(value) ? withoutKeys(value) : value]]
}

function masked(line: string, secrets: [string, string][]): string {
  for (const [secret, shown] of secrets)
    for (const [spelt, quote] of [
      [JSON.stringify(secret), '"'],
      [`'${secret}'`, "'"],
    ] as const)
      line = line.replaceAll(spelt, () => quote + shown.replaceAll(REDACTED, MASK) + quote)
  const spans = findSecrets(line).filter(({ start, end }) => !REFERENCE.test(line.slice(start, end)))
  return replaceSpans(line, spans, MASK)
}

/** Of a file that is all on one line, the part around the first change. */
function clipped(line: string, near: number): string {
  if (line.length <= LONGEST_LINE) return line
  const start = Math.max(0, Math.min(near - 200, line.length - LONGEST_LINE))
  return `${start > 0 ? '…' : ''}${line.slice(start, start + LONGEST_LINE)}…`
}

function firstDifference(a: ArrayLike<string>, b: ArrayLike<string>): number {
  let at = 0
  while (at < a.length && a[at] === b[at]) at++
  return at
}

const linesOf = (text: string) =>
  text === '' ? [] : text.trimEnd().split(text.includes('\r') ? /\r\n?|\n/ : '\n')

/** Without the far lines that both texts share, which in a large file are nearly all. */
function aroundChanges(before: string, after: string): { texts: [string, string]; skipped: number } {
  const [old, changed] = [linesOf(before), linesOf(after)]
  const head = firstDifference(old, changed)
  const tail = firstDifference(old.slice(head).toReversed(), changed.slice(head).toReversed())
  const skipped = Math.max(0, head - CONTEXT)
  const cut = (lines: string[]) =>
    lines
      .slice(skipped, lines.length - tail + CONTEXT)
      .map((line) => `${line}\n`)
      .join('')
  return { texts: [cut(old), cut(changed)], skipped }
}

/** `values` are the file's entries, before and after. */
export function hunksOf(before: string, after: string, values: unknown[]): FileEdit['hunks'] {
  const secrets = values
    .flatMap((value) => secretsIn(value))
    .filter(([secret, shown]) => secret !== '' && secret !== shown)
  const { texts, skipped } = aroundChanges(before, after)
  return structuredPatch('', '', ...texts, '', '', { context: CONTEXT }).hunks.map((hunk) => {
    const shown = hunk.lines.map((line) => line.charAt(0) + masked(line.slice(1), secrets))
    const [removed = '', added = ''] = ['-', '+'].map((sign) =>
      shown.find((line) => line.startsWith(sign))?.slice(1),
    )
    const near = firstDifference(removed, added)
    const lines = shown.map((line) => line.charAt(0) + clipped(line.slice(1), near))
    return { oldStart: hunk.oldStart + skipped, newStart: hunk.newStart + skipped, lines }
  })
}
