// The secrets that the user gives to servers. None is recorded, but a server may repeat one in what it says.
import type { RouteConfig } from '../../shared/routes.ts'
import { findSecrets, isSecretName } from '../../shared/secrets.ts'
import type { Machine } from '../clients/catalog.ts'
import { Configs } from '../clients/configs.ts'
import { recipeOf, type Recipe } from '../clients/recipe.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'
import { redactCommand } from '../journal/redact.ts'
import { readRoutes } from '../routes/routes-file.ts'
import { gatewayFile } from '../system/home.ts'
import { removedFrom } from './removals.ts'

type Server = Pick<Recipe, 'command' | 'remote'> & { env?: Machine['env'] }

/** The shell's, whose name only looks like a password's. */
const FOLDER = /^(?:OLD)?PWD$/

const secretsAmong = (named: Machine['env'] = {}): string[] =>
  Object.entries(named).flatMap(([name, value = '']) =>
    isSecretName(name) && !FOLDER.test(name)
      ? value
      : findSecrets(value).map(({ start, end }) => value.slice(start, end)),
  )

/** What a recording would leave out of them. */
export const secretsInWords = (words: string[]): string[] =>
  redactCommand(words).flatMap((kept, index) => removedFrom(kept, words[index] ?? '') ?? [])

const secretsOf = ({ command, remote, env }: Server): string[] => [
  ...secretsInWords(command ?? [remote?.url ?? '']),
  ...secretsAmong({ ...env, ...remote?.headers, url: remote?.url }),
]

/** A file that cannot be read offers none. Its own screen says what is wrong with it. */
function serversIn(read: () => Pick<RouteConfig, 'server'>[]): Server[] {
  try {
    return read().map(({ server }) => (server.kind === 'remote' ? { remote: server } : server))
  } catch {
    return []
  }
}

/** From client configs, routes, the app's gateway and the environment. `places` are project folders to look in too. */
export async function configuredSecrets(home: string, machine: Machine, places: string[]): Promise<string[]> {
  const configs = await new Configs({ home, machine, places }).read('unwrap').catch(() => [])
  return [
    { env: machine.env },
    ...serversIn(() => readRoutes(home)),
    ...serversIn(() => readGatewayConfig(gatewayFile(home), machine).config.servers),
    ...configs.flatMap(({ source, entries }) => entries.map((each) => recipeOf(source, each, machine, null))),
  ].flatMap(secretsOf)
}
