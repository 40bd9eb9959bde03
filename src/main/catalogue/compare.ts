// How one list of definitions differs from another. No I/O.
import type { Change, Item } from '../../shared/catalogue.ts'
import { withoutFields } from '../../shared/json-fields.ts'
import { canonical } from '../../shared/json-text.ts'

export interface KnownItem extends Item {
  /** Its absence is no change. Servers list some tools only to some clients. */
  isOptional?: boolean
}

const meanings = new WeakMap<Item, string>()

/** Equal for definitions that differ only in key order, spelling of numbers and escapes, or `_meta`. */
function meaningOf(item: Item): string {
  let meaning = meanings.get(item)
  if (meaning === undefined) {
    const { definition } = item
    meaning = canonical(definition.startsWith('{') ? withoutFields(definition, '_meta') : definition)
    meanings.set(item, meaning)
  }
  return meaning
}

export const isSame = (a: Item, b: Item): boolean =>
  a.definition === b.definition || meaningOf(a) === meaningOf(b)

/** A server may list one name twice. */
export function byName<Named extends Item>(items: readonly Named[]): Map<string, Named[]> {
  const groups = new Map<string, Named[]>()
  for (const item of items) {
    const group = groups.get(item.name)
    if (group) group.push(item)
    else groups.set(item.name, [item])
  }
  return groups
}

/** Nothing counts as removed from a list that is not complete. */
export function compareItems(
  before: readonly KnownItem[],
  after: readonly Item[],
  isComplete = true,
): Change[] {
  const known = byName(before)
  const twins = new Map<KnownItem[], Set<string>>()
  const changes = after.flatMap((item): Change[] => {
    const earlier = known.get(item.name) ?? []
    if (earlier.length > 1 && !twins.has(earlier)) twins.set(earlier, new Set(earlier.map(meaningOf)))
    if (twins.get(earlier)?.has(meaningOf(item)) ?? earlier.some((each) => isSame(each, item))) return []
    const last = earlier.at(-1)?.definition ?? null
    return [
      { name: item.name, kind: last === null ? 'added' : 'changed', before: last, after: item.definition },
    ]
  })
  if (!isComplete) return changes
  for (const { name } of after) known.delete(name)
  for (const [name, earlier] of known) {
    const last = earlier.findLast(({ isOptional }) => !isOptional)
    if (last) changes.push({ name, kind: 'removed', before: last.definition, after: null })
  }
  return changes
}
