// The servers of clients and routes, each as the entry that it would be in the gateway's config.
import { comparableJson } from '../../../shared/comparable-json.ts'
import type { Candidate } from '../../../shared/gateway-setup.ts'
import { isObject, type JsonObject } from '../../../shared/json-text.ts'
import type { RouteConfig } from '../../../shared/routes.ts'
import { CLIENTS, type Machine } from '../../clients/catalog.ts'
import { digest, type Config } from '../../clients/config.ts'
import {
  callOf,
  describe,
  gatewayCallOf,
  ownObstacle,
  sessionNameOf,
  type Entry,
} from '../../clients/entry.ts'
import { bodyOf, isStrings, withBody, without, wordsOf } from '../../clients/launch.ts'
import { placeOf, recipeOf, unknown, UNKNOWN } from '../../clients/recipe.ts'
import type { Source } from '../../clients/sources.ts'
import { expandVariables, workspaceOf } from '../../clients/variables.ts'
import { readRoutes } from '../../routes/routes-file.ts'
import { routesFile } from '../../system/home.ts'
import { allowedToolsOf, lostLimit } from './server-keys.ts'
import { lostFlags } from './server.ts'
import { entryOf, ESCAPED, whyUnknown } from './values.ts'

export interface Found extends Omit<Candidate, 'chosenAs'> {
  /** Secrets included. */
  value: JsonObject
}

/** Holds the place of a reference's `$`, so that escaping passes it by. */
const MARK = '\u0001'
const reference = (name: string) => `${MARK}{${name}}`

/** Without what is empty, and with each `${` that is no reference escaped. */
function spelt(value: unknown): unknown {
  if (typeof value === 'string') return value.replaceAll('${', () => ESCAPED).replaceAll(MARK, '$')
  if (Array.isArray(value)) return value.map(spelt)
  if (!isObject(value)) return value
  const isEmpty = (item: unknown) =>
    item === undefined || item === false || (typeof item === 'object' && Object.keys(item ?? {}).length === 0)
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (isEmpty(item) ? [] : [[key, spelt(item)]])),
  )
}

function valueOf(server: RouteConfig['server'], envFile?: string): JsonObject {
  if (server.kind === 'remote') return spelt({ type: 'http', ...without(server, 'kind') }) as JsonObject
  const [command, ...args] = server.command
  return spelt({ type: 'stdio', command, args, env: server.env, envFile, cwd: server.cwd }) as JsonObject
}

/** The same for entries of the gateway's config that reach a server in the same way. */
export function identityOf(value: JsonObject): string {
  const { command, args = [], env = {}, envFile, cwd, url, headers = {} } = value
  const text = JSON.stringify({ command, args, env, envFile, cwd, url, headers })
  return digest(comparableJson(text.replaceAll('${env:', '${')))
}

export function shownOf(entry: Entry): Pick<Candidate, 'kind' | 'target'> & { disabled: boolean } {
  const { kind, target, disabled } = describe(entry, { file: '', platform: 'linux' })
  return { kind, target, disabled }
}

/** Variables stay references, in the gateway's spelling. Paths are made absolute. */
function translated(source: Source, entry: Entry, machine: Machine): JsonObject {
  const [place, body, workspace] = [
    { source, entry, machine },
    bodyOf(entry.value),
    workspaceOf(source, entry),
  ]
  const pathOf = (path: unknown) => {
    if (typeof path !== 'string' || path === '') return undefined
    return placeOf(expandVariables(path, place, unknown), workspace ?? machine.home, machine)
  }
  const portable = (text: string) => expandVariables(text, place, unknown, reference)
  // Codex names variables in fields, which a recipe looks up.
  const references = Object.fromEntries(Object.keys(machine.env).map((name) => [name, reference(name)]))
  if (typeof body.bearer_token_env_var === 'string')
    references[body.bearer_token_env_var] = reference(body.bearer_token_env_var)
  const cwd = pathOf(body.cwd) ?? workspace
  const bare = { ...entry, value: withBody(entry.value, without(body, 'envFile')) }
  const {
    command = [],
    env,
    remote,
  } = recipeOf(source, bare, { ...machine, env: references }, cwd ?? null, portable)
  // Reading the config then keeps the wrapper, or warns of what is lost with it.
  const staysWrapped = lostFlags(entry).length > 0
  if (remote && !staysWrapped) {
    const { caFile } = recipeOf(source, bare, machine, cwd ?? null).remote ?? {}
    return valueOf({
      ...remote,
      caFile,
      scope: isStrings(body.scopes) ? body.scopes.join(' ') : remote.scope,
    })
  }
  const passed = (isStrings(body.env_vars) ? body.env_vars : []).filter((name) => name in references)
  const words = staysWrapped ? (wordsOf(body) ?? []).map(portable) : command
  const all = { ...Object.fromEntries(passed.map((name) => [name, reference(name)])), ...env }
  return valueOf({ kind: 'command', command: words, cwd, env: all }, pathOf(body.envFile))
}

function obstacleOf(source: Source, entry: Entry, value: JsonObject): string | undefined {
  const [, missing] = JSON.stringify(value).split(JSON.stringify(UNKNOWN).slice(1, -1))
  return (
    (source.scope === 'system' ? undefined : source.obstacle) ??
    (callOf(entry)
      ? undefined
      : ownObstacle({ ...entry, dialect: { ...entry.dialect, isStdioOnly: false } })) ??
    lostLimit(entry.value)?.reason ??
    (missing && whyUnknown(missing))
  )
}

/** One for each entry. */
export const foundIn = ({ source, entries }: Config, machine: Machine): (Found & { disabled: boolean })[] =>
  entries
    .filter((entry) => !gatewayCallOf(entry))
    .map((entry) => {
      const [value, shown] = [translated(source, entry, machine), shownOf(entry)]
      const allowedTools = allowedToolsOf(entry.value)
      const titles = CLIENTS.filter(({ id }) => source.clients.includes(id)).map(({ title }) => title)
      return {
        id: shown.kind === 'other' ? digest(entry.name) : identityOf(value),
        // A policy goes by this name.
        name: sessionNameOf(entry),
        ...shown,
        foundIn: [{ label: titles.join(', ') || 'Other files', file: source.path, name: entry.name }],
        obstacle: obstacleOf(source, entry, value) ?? null,
        value: { ...value, ...(allowedTools && { allowedTools }) },
      }
    })

function routed(home: string): Found[] {
  try {
    return readRoutes(home).map(({ name, server }) => {
      const value = valueOf(server)
      const place = { label: 'Routes', file: routesFile(home), name }
      return {
        id: identityOf(value),
        name,
        ...shownOf(entryOf(name, value)),
        foundIn: [place],
        obstacle: null,
        value,
      }
    })
  } catch {
    // The Routes screen says what is wrong with the file.
    return []
  }
}

/** Of twins, one that can be used stands for all, and of those one that limits its tools. */
export function findCandidates(configs: Config[], home: string, machine: Machine): Found[] {
  const rank = ({ obstacle, value }: Found) => (obstacle ? 0 : 2) + (value.allowedTools ? 1 : 0)
  const merged = new Map<string, Found>()
  for (const found of [...configs.flatMap((config) => foundIn(config, machine)), ...routed(home)]) {
    const twin = merged.get(found.id)
    const best = twin && rank(twin) >= rank(found) ? twin : found
    merged.set(found.id, { ...best, foundIn: [...(twin?.foundIn ?? []), ...found.foundIn] })
  }
  return [...merged.values()]
}
