import { statSync } from 'node:fs'
import { z } from 'zod'
import { messageOf, UserError } from '../../shared/errors.ts'
import { routeConfig } from '../../shared/routes.ts'
import { replaceFile } from '../system/files.ts'
import { routesFile } from '../system/home.ts'
import { readJsonFile } from '../system/json-file.ts'

const FORMAT = 1

const unquoted = (value: unknown) =>
  typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value

const savedRoute = routeConfig.extend({
  port: z.preprocess(unquoted, routeConfig.shape.port).default(0),
  running: z.boolean().default(true),
})
export type SavedRoute = z.output<typeof savedRoute>

// Strict, because the next save would drop whatever was not understood.
const savedFile = z.strictObject({ format: z.number().optional(), routes: z.array(savedRoute).default([]) })

/** A file that cannot be read is an error, never an empty list that the next save would make true. */
export function readRoutes(home: string): SavedRoute[] {
  const file = routesFile(home)
  try {
    const content = readJsonFile(file)
    const { format = FORMAT } = z.object({ format: z.number().optional() }).parse(content)
    if (format > FORMAT) throw new Error('it was written by a newer Sluice. Upgrade Sluice to use it.')
    const { routes } = savedFile.parse(content)
    const lasts = new Map(routes.map((route) => [route.name, route]))
    const twin = routes.find((route) => lasts.get(route.name) !== route)
    if (twin) throw new Error(`two routes are named "${twin.name}".`)
    return routes
  } catch (error) {
    const cause =
      error instanceof z.ZodError
        ? error.issues
            .map(({ path, message }) => `\n${z.core.toDotPath(path) || 'The file'}: ${message}`)
            .join('')
        : messageOf(error)
    throw new UserError(`${file} cannot be read, and was left as it is: ${cause}`)
  }
}

/** Changes when the file does. Undefined while there is none, or an editor has emptied it to save. */
export function routesStamp(home: string): string | undefined {
  const stats = statSync(routesFile(home), { throwIfNoEntry: false })
  return stats?.size ? `${stats.ino} ${stats.mtimeMs} ${stats.size}` : undefined
}

export function writeRoutes(home: string, routes: SavedRoute[]): void {
  replaceFile(routesFile(home), JSON.stringify({ format: FORMAT, routes }, null, 2) + '\n')
}
