// The one entry by which a client starts the app's gateway: where it goes, what it says, and how it is taken out.
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { GatewayClient } from '../../shared/gateway-setup.ts'
import { dataFolder, gatewayFile } from '../system/home.ts'
import type { Client, Machine } from './catalog.ts'
import type { Config } from './config.ts'
import { launcherWords, windowsObstacle, type Entry, type Launcher } from './entry.ts'
import { bodyOf, flagValues, gatewayCallIn, isStrings, wordsOf } from './launch.ts'
import { placeOf } from './recipe.ts'
import { objectAt } from './remote.ts'
import { expand, expectedSources, type Source } from './sources.ts'
import { textsOf } from './text/rewrite.ts'
import { valueAt, withValue, type Format, type Texts } from './text/tree.ts'
import { referenceTo } from './variables.ts'

const NAME = 'sluice-gateway'

export interface Needs {
  /** Those that the gateway's config refers to. Many clients give a server only the ones that its entry names. */
  variables: string[]
  remarks: string[]
}

export interface Addition {
  entry: Entry
  remarks: string[]
}

export interface GatewayLink extends Addition, Pick<GatewayClient, 'id' | 'title' | 'obstacle'> {
  /** The file that has the entry or would get it. It need not exist. */
  source: Source
  /** Those of the client's that start this gateway already. */
  entries: { file: string; entry: Entry }[]
}

interface Gateway {
  file: string
  machine: Machine
  launcher: Launcher
  needs: Needs
}

const realPath = (path: string): string =>
  existsSync(path) || dirname(path) === path
    ? realpathSync.native(path)
    : join(realPath(dirname(path)), basename(path))

/** Whether a command line starts a gateway on this config. */
export function startsGateway(words: string[], file: string, machine: Machine, cwd?: string): boolean {
  const call = gatewayCallIn(words)
  if (!call) return false
  const [its = gatewayFile(dataFolder())] = [...flagValues(call, 'config'), ...flagValues(call, 'c')]
  // A relative path depends on where the client starts it.
  return [cwd ?? null, dirname(file)].some((base) => isSameFile(placeOf(its, base, machine), file))
}

const isSameFile = (a: string, b: string) =>
  a === b || (existsSync(a) && existsSync(b) && realPath(a) === realPath(b))

/** The user's main config. A client that has neither that nor its folder is not installed. */
async function mainSourceOf({ id }: Client, machine: Machine): Promise<Source | undefined> {
  const own = expectedSources(machine).filter(
    ({ clients, scope, isIncidental, soleFileOf, path }) =>
      clients.includes(id) && scope === 'user' && !isIncidental && (soleFileOf || !path.includes('*')),
  )
  const all = (await Promise.all(own.map(expand))).flat()
  const usualName = basename(all[0]?.path ?? '')
  const main =
    all.find(({ path }) => basename(path) === usualName && existsSync(path)) ??
    all.find(({ path, signOfClient }) => existsSync(signOfClient ?? dirname(path)))
  return main && { ...main, path: realPath(main.path) }
}

function entryFor(
  { id, dialect, section }: Client,
  source: Source,
  { file, launcher, needs }: Gateway,
): Entry {
  const [command, ...args] = [
    ...launcherWords(dialect, launcher),
    'gateway',
    '--config',
    file,
    '--transport',
    'stdio',
  ]
  const env = needs.variables.map((name) => [name, referenceTo(name, id)]).filter(([, value]) => value)
  const value = {
    ...(dialect.needsType && { type: 'stdio' }),
    command,
    args,
    ...(env.length > 0 && { env: Object.fromEntries(env) as object }),
    ...(dialect.namesVariables && needs.variables.length > 0 && { env_vars: needs.variables }),
  }
  return { path: [...(source.sections?.[0] ?? [section]), NAME], name: NAME, value, dialect }
}

function passedBy({ value }: Entry): string[] {
  const body = bodyOf(value)
  return [...Object.keys(objectAt(body, 'env')), ...(isStrings(body.env_vars) ? body.env_vars : [])]
}

function variableRemarks({ title }: Client, wanted: string[], fresh: Entry, present = fresh): string[] {
  const missing = wanted.filter((name) => !passedBy(present).includes(name))
  if (missing.length === 0) return []
  const advice =
    passedBy(fresh).length > 0
      ? 'Disconnect and connect again to pass them on.'
      : `If ${title} does not have them, set them in the entry's "env".`
  return [
    `The gateway's config reads variables that "${present.name}" does not name: ${missing.join(', ')}. ${advice}`,
  ]
}

function obstacleTo(entry: Entry, config: Config | undefined, launcher: Launcher): string | undefined {
  if (config?.problem) return config.problem.message
  if (config?.isReadOnly) return 'The file is read-only.'
  if (config?.entries.some(({ path }) => isDeepStrictEqual(path, entry.path)))
    return `It has another entry named "${NAME}". Rename or remove that one first.`
  return windowsObstacle(entry, launcher)
}

/** `configs` are the client's own. Undefined if it is not installed. */
export async function linkOf(
  client: Client,
  configs: Config[],
  gateway: Gateway,
): Promise<GatewayLink | undefined> {
  const { file, machine, launcher, needs } = gateway
  const found = configs.flatMap(({ source, entries }) =>
    entries
      .filter(({ value }) => startsGateway(wordsOf(bodyOf(value)) ?? [], file, machine))
      .map((entry) => ({ source, file: source.path, entry })),
  )
  // A project's file may serve several clients, and reaches only that project.
  const entries = found.filter(({ source }) => source.scope === 'user')
  const source = entries[0]?.source ?? (await mainSourceOf(client, machine))
  if (!source) return undefined
  const entry = entryFor(client, source, gateway)
  const config = configs.find((each) => each.source.path === source.path)
  return {
    id: client.id,
    title: client.title,
    source,
    entry,
    entries,
    obstacle: (entries.length > 0 ? undefined : obstacleTo(entry, config, launcher)) ?? null,
    remarks: [...needs.remarks, ...variableRemarks(client, needs.variables, entry, entries[0]?.entry)],
  }
}

/** `texts` is what takes the entry out again exactly. */
export function withEntry(
  format: Format,
  before: string,
  { path, value }: Entry,
): { text: string; texts: Texts } {
  const text = format.add(before, path, value)
  if (!isDeepStrictEqual(format.read(text), withValue(format.read(before), path, value)))
    throw new Error('the edit would have changed something else')
  let head = 0
  while (head < before.length && before[head] === text[head]) head++
  const place = { start: head, end: head }
  return { text, texts: textsOf(before, text, place, place) }
}

export function withoutEntry(format: Format, text: string, { path }: Entry, undo?: Texts): string {
  const rest = withValue(format.read(text), path)
  const isRight = (candidate: string) => {
    const root = format.read(candidate)
    return valueAt(root, path) === undefined && isDeepStrictEqual(withValue(root, path), rest)
  }
  try {
    const undone = undo && text.replace(undo.after, () => undo.before)
    if (undone !== undefined && isRight(undone)) return undone
  } catch {
    // The file has changed around the entry.
  }
  const edited = format.remove(text, path)
  if (!isRight(edited)) throw new Error('the edit would have changed something else')
  return edited
}
