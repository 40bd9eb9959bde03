// The rows of a catalogue's tables.
import type { Item } from '../../shared/catalogue.ts'
import type { PendingChange, TokenCount, ToolUsage } from '../../shared/servers.ts'
import { Json } from '../components/json.ts'
import { hidesText, stringsIn } from './hidden-runs.ts'

export interface Entry {
  name: string
  /** Null for a tool that was called and is in no listing. */
  definition: Json | null
  description: string
  /** All that it says, in lower case. */
  words: string
  hidesText: boolean
  changes: PendingChange[]
  usage?: ToolUsage
  cost?: TokenCount
}

function entryOf({ name, definition }: Item, changes: PendingChange[]): Entry {
  const json = new Json(definition)
  const strings = stringsIn(definition)
  return {
    name,
    definition: json,
    description: json.get('description')?.string ?? '',
    words: strings.join('\n').toLowerCase(),
    hidesText: strings.some(hidesText),
    changes: changes.filter((change) => change.name === name),
  }
}

/** Removed tools follow the rest. Of two with one name, the last stands for both. */
export function entriesOf(items: Item[], changes: PendingChange[] = []): Entry[] {
  const removed = changes.flatMap(({ name, kind, before }) =>
    kind === 'removed' ? { name, definition: before ?? '{}' } : [],
  )
  const entries = new Map<string, Entry>()
  for (const item of [...items, ...removed]) {
    const entry = entryOf(item, changes)
    entry.hidesText ||= entries.get(item.name)?.hidesText ?? false
    entries.set(item.name, entry)
  }
  return [...entries.values()]
}

export function withFigures(
  entries: Entry[],
  usage: ToolUsage[],
  costs: ({ name: string } & TokenCount)[],
): Entry[] {
  const used = new Map(usage.map((tool) => [tool.name, tool]))
  const cost = new Map(costs.map((tool) => [tool.name, tool]))
  const listed = new Set(entries.map(({ name }) => name))
  const unlisted = usage
    .filter(({ name }) => !listed.has(name))
    .map(({ name }) => ({
      name,
      definition: null,
      description: '',
      words: name.toLowerCase(),
      hidesText: hidesText(name),
      changes: [],
    }))
  return [...entries, ...unlisted].map((entry) => ({
    ...entry,
    usage: used.get(entry.name),
    cost: cost.get(entry.name),
  }))
}

export function matching(entries: Entry[], search: string): Entry[] {
  const terms = search.toLowerCase().split(/\s+/)
  return entries.filter(({ words }) => terms.every((term) => words.includes(term)))
}
