// The tool definitions that have been accepted for one server name. No I/O.
import type { Change, Item } from '../../shared/catalogue.ts'
import { byName, isSame, type KnownItem } from './compare.ts'

export interface Accepted {
  /** By source, the last to be accepted last. */
  baselines: { source: string; tools: KnownItem[] }[]
  /** Tools that a proxy last saw changed, so that a client which does not list them is refused too. */
  withheld: { source: string; name: string }[]
}

/** What tells apart servers that share a name. Both are given as recorded, without their secrets. */
export const sourceOf = ({
  command,
  upstream,
}: {
  command: string[] | null
  upstream: string | null
}): string => upstream ?? command?.join(' ') ?? ''

/** A source with no baseline of its own is held to those of the others, so a new version is no first sight. */
export function baselineOf({ baselines }: Accepted, source: string): KnownItem[] {
  const own = baselines.find((baseline) => baseline.source === source)
  if (own) return own.tools
  const required = baselines.map(
    ({ tools }) => new Set(tools.flatMap((tool) => (tool.isOptional ? [] : tool.name))),
  )
  return [...byName(baselines.flatMap(({ tools }) => tools))].flatMap(([name, all]) =>
    all
      .filter((tool) => all.findLast((other) => isSame(tool, other)) === tool)
      .map(({ definition }) => ({
        name,
        definition,
        ...(required.some((names) => !names.has(name)) && { isOptional: true }),
      })),
  )
}

const withBaseline = (accepted: Accepted, source: string, tools: KnownItem[]): Accepted => ({
  ...accepted,
  baselines: [...accepted.baselines.filter((baseline) => baseline.source !== source), { source, tools }],
})

/** Adds a page of the first listing, and never replaces a definition. */
export function withFirstSight(accepted: Accepted, source: string, page: Item[]): Accepted {
  const baseline = baselineOf(accepted, source)
  const known = byName(baseline)
  const unknown = page.filter(({ name }) => !known.has(name))
  return unknown.length === 0 ? accepted : withBaseline(accepted, source, [...baseline, ...unknown])
}

/** `listed` is the listing that the changes were found in. A removed tool is kept, so it may come back as it was. */
export function withChanges(accepted: Accepted, source: string, listed: Item[], changes: Change[]): Accepted {
  const tools = byName(baselineOf(accepted, source))
  const current = byName(listed)
  for (const { name, kind } of changes) {
    const earlier = tools.get(name) ?? []
    const isOptional = kind === 'removed' || earlier.some((tool) => tool.isOptional)
    const isSeen = (item: Item) =>
      earlier.some((tool) => isSame(tool, item)) || changes.some(({ after }) => after === item.definition)
    const kept = kind === 'removed' ? earlier : (current.get(name) ?? []).filter(isSeen)
    tools.set(
      name,
      kept.map((tool) => ({ ...tool, ...(isOptional && { isOptional }) })),
    )
  }
  const names = new Set(changes.map(({ name }) => name))
  return {
    ...withBaseline(accepted, source, [...tools.values()].flat()),
    withheld: accepted.withheld.filter((tool) => tool.source !== source || !names.has(tool.name)),
  }
}

/** A server may make up names for ever. One that is forgotten is still refused, as no baseline has it. */
const MOST_NEW_NAMES = 1000

/** Notes which tools of a page are changed. Gives `accepted` itself if that is no news. */
export function withWithheld(
  accepted: Accepted,
  source: string,
  page: Item[],
  changed: Set<string>,
): Accepted {
  const listed = new Set(page.map(({ name }) => name))
  const others = accepted.withheld.filter((tool) => tool.source !== source || !listed.has(tool.name))
  const before = accepted.withheld.filter((tool) => tool.source === source && listed.has(tool.name))
  if (before.length === changed.size && before.every(({ name }) => changed.has(name))) return accepted
  const all = [...others, ...[...changed].map((name) => ({ source, name }))]
  const known = new Set(accepted.baselines.flatMap(({ tools }) => tools.map(({ name }) => name)))
  const forgotten = new Set(all.filter(({ name }) => !known.has(name)).slice(0, -MOST_NEW_NAMES))
  return { ...accepted, withheld: all.filter((tool) => !forgotten.has(tool)) }
}
