// Replaying a session of Sluice's own gateway, or one behind it.
import { resolve } from 'node:path'
import type { SessionDetail } from '../../shared/model.ts'
import type { Recipe } from '../clients/recipe.ts'
import { readGatewayConfig } from '../gateway/config/read.ts'
import type { ServerCommand } from '../proxy/spawn.ts'
import { gatewayFile } from '../system/home.ts'
import { runAsNode, type Installation } from '../system/installation.ts'

export const namesGateway = ({ command: [program, word] }: ServerCommand): boolean =>
  program === 'sluice' && word === 'gateway'

/** The recorded command only names the gateway: `sluice` need not be on the PATH, and its config may name a port. */
export const runnableGateway = (
  recorded: ServerCommand,
  { home, installation }: { home: string; installation: Installation },
  policy: string | undefined,
): ServerCommand => ({
  ...recorded,
  command: [
    process.execPath,
    installation.launcher,
    ...recorded.command.slice(1),
    ...(policy === undefined ? [] : ['--policy', resolve(policy)]),
    '--transport=stdio',
  ],
  env: { ...recorded.env, ...runAsNode(), SLUICE_HOME: home },
})

/** How the gateway's config says that a server behind it is reached. */
export function recipesBehind(home: string, { command, cwd }: SessionDetail, name: string): Recipe[] {
  const given = command?.find((_, index) => command[index - 1] === '--config') ?? gatewayFile(home)
  try {
    const file = given.startsWith('~') ? given : resolve(cwd ?? '', given)
    return readGatewayConfig(file)
      .config.servers.filter((each) => each.name === name)
      .map(({ server }) => ({
        source: `the gateway's config ${file}`,
        ...(server.kind === 'remote'
          ? { remote: server, env: {} }
          : { command: server.command, env: server.env }),
      }))
  } catch {
    // The replay then asks for what it lacks.
    return []
  }
}
