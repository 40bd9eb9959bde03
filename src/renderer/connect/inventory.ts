// The inventory as the window shows it.
import type { ClientInfo, ConfigFile, FoundServer, Inventory } from '../../shared/clients.ts'

export type Entry = FoundServer & { file: string }

/** The files that the same clients read. A file that serves two clients is so listed once. */
export interface Group {
  title: string
  clients: ClientInfo[]
  files: ConfigFile[]
}

export const listed = (words: string[]): string => new Intl.ListFormat('en-GB').format(words)

export const entriesOf = (files: ConfigFile[]): Entry[] =>
  files.flatMap(({ path, servers }) => servers.map((server) => ({ ...server, file: path })))

export const addressesOf = (entries: Entry[]) => entries.map(({ file, key }) => ({ file, key }))

export const canConnect = ({ wrapped, obstacle }: FoundServer): boolean => !wrapped && obstacle === null

export const isAwaited = ({ wrapped, disabled, session }: FoundServer): boolean =>
  wrapped && !disabled && session === null

export function groupsOf({ clients, files }: Inventory): Group[] {
  const groups = new Map<string, Group>()
  for (const file of files) {
    const readers = clients.filter(({ id }) => file.clients.includes(id))
    const title = listed(readers.map((client) => client.title)) || 'Other files'
    const group = groups.get(title) ?? { title, clients: readers, files: [] }
    group.files.push(file)
    groups.set(title, group)
  }
  const rank = ({ clients: [first] }: Group) => (first ? clients.indexOf(first) : clients.length)
  return [...groups.values()].sort((a, b) => rank(a) - rank(b))
}

export const readersOf = (files: ConfigFile[], clients: ClientInfo[]): ClientInfo[] =>
  clients.filter(({ id }) => files.some((file) => file.clients.includes(id)))

/** The client that a file is known by. Only its path tells a project's file from the next project's. */
export function ownerOf(path: string, inventory: Inventory | null | undefined): string | undefined {
  const own = inventory?.files.filter((file) => file.path === path && file.scope === 'user') ?? []
  return listed(readersOf(own, inventory?.clients ?? []).map(({ title }) => title)) || undefined
}

export function tally(files: ConfigFile[]) {
  const entries = entriesOf(files)
  return {
    total: entries.length,
    connected: entries.filter(({ wrapped }) => wrapped).length,
    connectable: entries.filter(canConnect).length,
  }
}
