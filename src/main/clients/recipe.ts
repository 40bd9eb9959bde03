// How an entry's server is reached, with no client and no wrapper in between.
import { resolve } from 'node:path'
import { isObject, scalarText } from '../../shared/json-text.ts'
import { stringOr } from '../protocol/message.ts'
import type { RemoteServer } from '../routes/routes.ts'
import type { StateOptions } from '../state/state-store.ts'
import type { Machine } from './catalog.ts'
import { callOf, type Entry } from './entry.ts'
import { bodyOf, flagValues, wordsOf } from './launch.ts'
import { fromBridge, objectAt, urlKeyOf } from './remote.ts'
import { absolutePath, type Source } from './sources.ts'
import { contentOf, expandVariables, workspaceOf } from './variables.ts'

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

export const unknown = (name: string) => UNKNOWN + name + UNKNOWN

export const placeOf = (path: string, base: string | null, machine: Machine): string =>
  path.startsWith('~') ? absolutePath(path, machine) : resolve(base ?? '', path)

function variablesIn(file: string, machine: Machine): [string, string][] {
  const text = (contentOf(file, machine, false) ?? '').replaceAll(/\r\n?/g, '\n')
  // A quoted value may span lines, as a private key does.
  const lines = text.matchAll(
    /^\s*(?:export\s+)?(\w+)\s*=[ \t]*(?:"([^"]*|.*)"|'([^']*|.*)'|(.*?))(?:[ \t]+#.*)?[ \t]*$/gm,
  )
  return [...lines].map(([, name = '', double, single, bare]) => [name, double ?? single ?? bare ?? ''])
}

export function recipeOf(
  source: Source,
  entry: Entry,
  machine: Machine,
  cwd: string | null,
  expand = (text: string) => expandVariables(text, { source, entry, machine }, unknown),
): Recipe {
  const expanded = (map: object) =>
    Object.entries(map).flatMap(([name, value]): [string, string][] =>
      value === null ? [] : [[name, expand(scalarText(value))]],
    )
  const [body, call] = [bodyOf(entry.value), callOf(entry)]
  const flag = (...names: string[]) =>
    names.flatMap((name) => (call ? flagValues(call, name) : [])).map(expand)[0]
  const pathOf = (path: string | undefined, base = cwd) => path && placeOf(path, base, machine)
  const envFile =
    typeof body.envFile === 'string' && pathOf(expand(body.envFile), workspaceOf(source, entry) ?? cwd)
  const env = Object.fromEntries([
    ...(envFile ? variablesIn(envFile, machine) : []),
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
  const variable = (name: unknown) => stringOr(machine.env[scalarText(name)]) ?? undefined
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
    url: expand(scalarText(plain[urlKeyOf(plain) ?? ''])),
    headers,
    caFile: pathOf(flag('ca-file')),
    insecure: flag('insecure') !== undefined,
    clientId: flag('client-id'),
    scope: flag('scope'),
  }
  return { ...common, remote }
}
