// From the catalog and the user's own places to the files that exist.
import { readdir, realpath, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { basename, join, resolve, sep } from 'node:path'
import type { ConfigFile } from '../../shared/clients.ts'
import { fitsParts } from '../../shared/filter/wildcard.ts'
import { CLIENTS, foldersOf, type Client, type Location, type Machine } from './catalog.ts'

/** A file that may hold servers. Without sections it is understood by its shape. */
export interface Source extends Location, Pick<ConfigFile, 'clients' | 'scope'> {
  warning?: string
}

export const thisMachine = (): Machine => ({ platform: process.platform, home: homedir(), env: process.env })

const sourceOf = (client: Client, scope: Source['scope'], location: string | Location): Source => ({
  sections: [[client.section]],
  ...(typeof location === 'string' ? { path: location } : location),
  ...(scope === 'system' && {
    obstacle: "Every user of this machine shares the file, and Sluice's launcher is yours alone.",
  }),
  clients: [client.id],
  scope,
})

/** Where a machine's own files would be. Reads nothing. */
export function expectedSources(machine: Machine): Source[] {
  const folders = foldersOf(machine)
  return CLIENTS.flatMap((client) =>
    (['user', 'system'] as const).flatMap((scope) =>
      (client[scope]?.(folders) ?? []).flatMap((location) =>
        location ? sourceOf(client, scope, location) : [],
      ),
    ),
  )
}

const projectSources = () =>
  CLIENTS.flatMap((client) => client.project.map((location) => sourceOf(client, 'project', location)))

export async function expand(source: Source): Promise<Source[]> {
  const parts = source.path.split(sep)
  const at = parts.findLastIndex((part) => part.includes('*'))
  if (at < 0) return [source]
  const folder = parts.slice(0, at).join(sep)
  const names = await readdir(folder).catch(() => undefined)
  // The star may be part of a real folder's name.
  if (!names) return [source]
  return names
    .filter((name) => fitsParts(name, (parts[at] ?? '').split('*')))
    .toSorted()
    .map((name) => ({ ...source, path: join(folder, name, ...parts.slice(at + 1)) }))
}

/** A project folder's files, or one file, whose path may say which clients read it. */
async function sourcesAt(place: string): Promise<Source[]> {
  if ((await stat(place).catch(() => undefined))?.isDirectory()) {
    const inside = projectSources().map((source) => expand({ ...source, path: join(place, source.path) }))
    return (await Promise.all(inside)).flat()
  }
  const parts = place.split(sep).toReversed()
  const known = projectSources().filter(({ path }) =>
    path
      .split('/')
      .toReversed()
      .every((pattern, index) => fitsParts(parts[index] ?? '', pattern.split('*'))),
  )
  if (known.length > 0)
    return known.map((source) => ({ ...source, path: place, sections: undefined, isIncidental: false }))
  const clients = basename(place) === 'claude_desktop_config.json' ? ['claude-desktop'] : []
  return [{ path: place, clients, scope: 'named' }]
}

export const absolutePath = (path: string, { home }: Machine): string =>
  resolve(/^~(?:[\\/]|$)/.test(path) ? join(home, path.slice(1)) : path)

function withWarning(source: Source, all: Source[]): Source {
  const sole = all.find(
    ({ soleFileOf, clients }) => soleFileOf && clients.some((id) => source.clients.includes(id)),
  )
  if (!sole || source.soleFileOf) return source
  return {
    ...source,
    warning: `${sole.soleFileOf} reads ${sole.path} and ignores this file. Connect the servers there.`,
  }
}

/** Each file once, under its real path, however many clients and links lead to it. */
export async function findSources(own: Source[], places: string[]): Promise<Source[]> {
  const wanted = (await Promise.all([...own.map(expand), ...places.map(sourcesAt)])).flat()
  const paths = await Promise.all(wanted.map(({ path }) => realpath(path).catch(() => undefined)))
  const found = new Map<string, Source>()
  for (const [index, source] of wanted.entries()) {
    const path = paths[index]
    if (path === undefined) continue
    const first = found.get(path) ?? { ...source, path }
    found.set(path, {
      ...first,
      clients: [...new Set([...first.clients, ...source.clients])],
      sections: first.sections && [...first.sections, ...(source.sections ?? [])],
      isIncidental: first.isIncidental && source.isIncidental,
    })
  }
  const sources = [...found.values()]
  return sources.map((source) => withWarning(source, sources))
}
