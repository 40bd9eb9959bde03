// The structural diff of two JSON texts. Key order, spacing, escapes and the spelling of numbers are no change.
import { MASK, maskSecrets } from '../secrets.ts'
import { commonOrder, gapsOf, pairAlike } from './align.ts'
import { formatPath, parsePath, type Key } from './paths.ts'
import { excerpts, maskedText } from './shown.ts'
import { TreeReader, type Value } from './tree.ts'

export interface JsonChange {
  /** Such as `result.content[0].text`. It goes on into JSON held in text. An index counts on the later side, unless the item was removed. */
  path: string
  kind: 'added' | 'removed' | 'changed'
  /** An excerpt of the JSON text, secrets masked. Null on the side that lacks the value. */
  before: string | null
  after: string | null
  /** The two differ only in what is masked. */
  isSecret: boolean
}

/** A diff stops at this many. */
export const MOST_CHANGES = 1000

export interface Difference {
  keys: Key[]
  before: Value | undefined
  after: Value | undefined
}

const SAMPLED_MEMBERS = 32

function likeness(a: Value, b: Value): number {
  if (a.kind !== b.kind) return -1
  const meanings = b.members.slice(0, SAMPLED_MEMBERS).map(({ meaning }) => meaning)
  return a.members.slice(0, SAMPLED_MEMBERS).filter(({ meaning }) => meanings.includes(meaning)).length
}

function* pairedMembers(a: Value, b: Value): Generator<[Value | undefined, Value | undefined]> {
  if (a.kind === 'object') {
    let j = 0
    for (const member of a.members) {
      for (let other = b.members[j]; other && other.key < member.key; other = b.members[++j])
        yield [undefined, other]
      yield [member, b.members[j]?.key === member.key ? b.members[j++] : undefined]
    }
    while (j < b.members.length) yield [undefined, b.members[j++]]
    return
  }
  const counted = ({ members }: Value) => members.filter(({ isIgnored }) => !isIgnored)
  const meanings = (items: Value[]) => items.map(({ meaning }) => meaning)
  const [left, right] = [counted(a), counted(b)]
  for (const gap of gapsOf(left, right, commonOrder(meanings(left), meanings(right))))
    yield* pairAlike(...gap, likeness)
}

export function* differences(before?: Value, after?: Value, keys: Key[] = []): Generator<Difference> {
  if (before?.isIgnored || after?.isIgnored || before?.meaning === after?.meaning) return
  const isContainer = before?.kind === 'object' || before?.kind === 'array'
  if (!isContainer || before.kind !== after?.kind || before.isInText !== after.isInText)
    return yield { keys, before, after }
  for (const [a, b] of pairedMembers(before, after))
    if (a?.meaning !== b?.meaning) yield* differences(a, b, [...keys, (b ?? a)?.key ?? ''])
}

/** Masks what only the caller knows to be secret. */
export type Mask = (text: string) => string
const asItIs: Mask = (text) => text

export function describe({ keys, before, after }: Difference, reveal = false, mask = asItIs): JsonChange {
  const textOf = (value: Value | undefined) => (!value ? null : reveal ? value.text : mask(maskedText(value)))
  const [earlier, later] = [textOf(before), textOf(after)]
  const [shortBefore, shortAfter] = excerpts(earlier, later)
  const shownKey = (key: Key) => (typeof key === 'string' && !reveal ? mask(maskSecrets(key)) : key)
  return {
    path: formatPath(keys.map(shownKey)),
    kind: !before ? 'added' : after ? 'changed' : 'removed',
    before: shortBefore,
    after: shortAfter,
    isSecret: earlier === later && earlier?.includes(MASK) === true,
  }
}

/**
 * What changed, apart from the paths to ignore: empty if the two mean the same, and `limit` changes at most.
 * Give it the texts with their secrets, or it cannot see one change. Throws a usage error for an unreadable path.
 */
export function diffJson(
  before: string,
  after: string,
  ignore: readonly string[] = [],
  limit = MOST_CHANGES,
  mask?: Mask,
): JsonChange[] {
  const reader = new TreeReader(ignore.map(parsePath))
  const changes: JsonChange[] = []
  if (before === after) return changes
  for (const difference of differences(reader.read(before), reader.read(after)))
    if (changes.push(describe(difference, false, mask)) === limit) break
  return changes
}
