// How the user's own files say that a server is reached: its route, or its entry in a client's config.
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { isObject } from '../../shared/json-text.ts'
import type { SessionDetail } from '../../shared/model.ts'
import type { Machine } from '../clients/catalog.ts'
import { Configs } from '../clients/configs.ts'
import { callOf, sessionNameOf, type Entry } from '../clients/entry.ts'
import { bodyOf, flagValues, wordsOf } from '../clients/launch.ts'
import { fromBridge, objectAt, urlKeyOf } from '../clients/remote.ts'
import { absolutePath, type Source } from '../clients/sources.ts'
import { expandVariables, workspaceOf } from '../clients/variables.ts'
import { readRoutes } from '../routes/routes-file.ts'
import type { RemoteServer } from '../routes/routes.ts'
import type { StateOptions } from '../state/state-store.ts'

/** Its texts may have variables without a value, each between two of these marks. */
export const UNKNOWN = '\0'

export interface Recipe {
  /** In words. */
  source: string
  command?: string[]
  env: Record<string, string>
  remote?: RemoteServer
  /** The wrapper's own policy file and state, if its entry names any. */
  config?: string
  state?: Partial<StateOptions>
}

const unknown = (name: string) => UNKNOWN + name + UNKNOWN

function variablesIn(file: string): [string, string][] {
  try {
    const lines = readFileSync(file, 'utf8').matchAll(
      /^\s*(?:export\s+)?(\w+)\s*=[ \t]*(?:"(.*)"|'(.*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$/gm,
    )
    return [...lines].map(([, name = '', double, single, bare]) => [name, double ?? single ?? bare ?? ''])
  } catch {
    return []
  }
}

function recipeOf(source: Source, entry: Entry, machine: Machine, cwd: string | null): Recipe {
  const expand = (text: string) => expandVariables(text, { source, entry, machine }, unknown)
  const expanded = (map: object) =>
    Object.entries(map).flatMap(([name, value]): [string, string][] =>
      value === null ? [] : [[name, expand(String(value))]],
    )
  const [body, call] = [bodyOf(entry.value), callOf(entry)]
  const flag = (...names: string[]) =>
    names.flatMap((name) => (call ? flagValues(call, name) : [])).map(expand)[0]
  const pathOf = (path: string | undefined, base = cwd) =>
    path && (path.startsWith('~') ? absolutePath(path, machine) : resolve(base ?? '', path))
  const envFile =
    typeof body.envFile === 'string' && pathOf(expand(body.envFile), workspaceOf(source, entry) ?? cwd)
  const env = Object.fromEntries([
    ...(envFile ? variablesIn(envFile) : []),
    ...expanded(objectAt(isObject(body.command) ? body.command : body, 'env')),
  ])
  const state = { dir: pathOf(flag('state-dir')), dsn: flag('state-dsn'), prefix: flag('state-prefix') }
  const common = {
    source: `"${entry.name}" in ${source.path}`,
    env,
    config: pathOf(flag('config', 'c')),
    state: Object.values(state).some(Boolean) ? state : undefined,
  }
  const words = call ? call.command : (wordsOf(body) ?? [])
  if (words.length > 0) return { ...common, command: words.map(expand) }

  const plain = call ? fromBridge(call, body, entry.dialect) : body
  const variable = (name: unknown) => machine.env[String(name)]
  const bearer = plain.bearer_token_env_var
  const headers = Object.fromEntries([
    ...expanded(objectAt(plain, entry.dialect.headersKey)),
    ...Object.entries(objectAt(plain, 'env_http_headers')).flatMap(([name, from]) =>
      variable(from) ? [[name, variable(from)]] : [],
    ),
    ...(typeof bearer === 'string'
      ? [['Authorization', `Bearer ${variable(bearer) ?? unknown(bearer)}`]]
      : []),
  ]) as Record<string, string>
  const remote: RemoteServer = {
    kind: 'remote',
    url: expand(String(plain[urlKeyOf(plain) ?? ''])),
    headers,
    caFile: pathOf(flag('ca-file')),
    insecure: flag('insecure') !== undefined,
    clientId: flag('client-id'),
    scope: flag('scope'),
  }
  return { ...common, remote }
}

/** All that go by the session's name, the likeliest first. A file that cannot be read offers none. */
export async function recipesFor(home: string, machine: Machine, session: SessionDetail): Promise<Recipe[]> {
  const { name, cwd } = session
  let routed: Recipe[] = []
  try {
    routed = readRoutes(home)
      .filter((route) => route.name === name)
      .map(({ server }) => ({
        source: `the route "${name}"`,
        ...(server.kind === 'remote'
          ? { remote: server, env: {} }
          : { command: server.command, env: server.env }),
      }))
  } catch {
    // The Routes screen says what is wrong with it.
  }
  // A client starts a project's servers in that project.
  const configs = await new Configs({ home, machine, places: cwd ? [cwd] : [] })
    .read('unwrap')
    .catch(() => [])
  const client = session.client?.toLowerCase().replaceAll(/\W/g, '') ?? ''
  const entries = configs.flatMap(({ source, entries: all }) =>
    all
      .filter((entry) => sessionNameOf(entry) === name)
      .map((entry) => {
        const workspace = workspaceOf(source, entry)
        const isOfClient = source.clients.some((id) => client.startsWith(id.replaceAll('-', '')))
        const nearness = workspace === undefined ? 0 : workspace === cwd ? 1 : -1
        return { source, entry, rank: (callOf(entry) ? 8 : 0) + (isOfClient ? 4 : 0) + nearness }
      }),
  )
  const configured = entries
    .toSorted((a, b) => b.rank - a.rank)
    .map(({ source, entry }) => recipeOf(source, entry, machine, cwd))
  return session.listener === null ? [...configured, ...routed] : [...routed, ...configured]
}
