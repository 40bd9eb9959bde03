// The secrets that the user gives to servers. None is recorded, but a server may repeat one in what it says.
import type { RouteConfig } from '../../shared/routes.ts'
import { isSecretName } from '../../shared/secrets.ts'
import type { Machine } from '../clients/catalog.ts'
import { Configs } from '../clients/configs.ts'
import { recipeOf, type Recipe } from '../clients/recipe.ts'
import { thisMachine } from '../clients/sources.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'
import { readRoutes } from '../routes/routes-file.ts'
import type { Database } from '../store/database.ts'
import { listSessionDetails } from '../store/sessions.ts'
import { gatewayFile } from '../system/home.ts'
import { secretsIn } from './secrets.ts'

type Server = Pick<Recipe, 'command' | 'remote'> & { env?: Machine['env'] }

const MOST_PLACES = 50
/** The shell's, whose name only looks like a password's. */
const FOLDER = /^(?:OLD)?PWD$/

const secretsUnder = (name: string, value = ''): string[] =>
  isSecretName(name) && !FOLDER.test(name)
    ? [value]
    : secretsIn(value).map(({ start, end }) => value.slice(start, end))

/** Of a command line: in `--api-key X`, `--api-key=X`, `API_KEY=X` and `X-Api-Key: X`, or by their shape. */
export const secretsInWords = (words: string[]): string[] =>
  words.flatMap((word, index) => {
    const [, name = '', value = ''] = /^([\w.-]+)(?:=|: ?)(.*)$/s.exec(word) ?? []
    const before = words[index - 1] ?? ''
    return [...secretsUnder(before.startsWith('-') ? before : '', word), ...secretsUnder(name, value)]
  })

const secretsOf = ({ command = [], remote, env }: Server): string[] => [
  ...secretsInWords([...command, remote?.url ?? '']),
  ...Object.entries({ ...env, ...remote?.headers }).flatMap(([name, value]) => secretsUnder(name, value)),
]

/** A file that cannot be read offers none. Its own screen says what is wrong with it. */
function serversIn(read: () => Pick<RouteConfig, 'server'>[]): Server[] {
  try {
    return read().map(({ server }) => (server.kind === 'remote' ? { remote: server } : server))
  } catch {
    return []
  }
}

/** From the environment, routes, the app's gateway and client configs, also those of the latest sessions' projects. */
export async function configuredSecrets(db: Database, home: string): Promise<string[]> {
  const machine = { ...thisMachine(), skipsPipes: true }
  const folders = listSessionDetails(db).flatMap(({ cwd, imported }) => (cwd && !imported ? cwd : []))
  const places = [...new Set(folders)].slice(0, MOST_PLACES)
  const configs = await new Configs({ home, machine, places }).read('unwrap').catch(() => [])
  return [
    { env: machine.env },
    ...serversIn(() => readRoutes(home)),
    ...serversIn(() => readGatewayConfig(gatewayFile(home), machine).config.servers),
    ...configs.flatMap(({ source, entries }) => entries.map((each) => recipeOf(source, each, machine, null))),
  ].flatMap(secretsOf)
}
