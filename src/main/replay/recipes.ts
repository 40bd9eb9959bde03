// How the user's own files say that a server is reached: its route, or its entry in a client's config.
import type { SessionDetail } from '../../shared/model.ts'
import type { Machine } from '../clients/catalog.ts'
import { Configs } from '../clients/configs.ts'
import { callOf, sessionNameOf } from '../clients/entry.ts'
import { recipeOf, type Recipe } from '../clients/recipe.ts'
import { workspaceOf } from '../clients/variables.ts'
import { readRoutes } from '../routes/routes-file.ts'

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
