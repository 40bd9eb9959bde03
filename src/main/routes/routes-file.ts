import { existsSync } from 'node:fs'
import { z } from 'zod'
import { messageOf, UserError } from '../../shared/errors.ts'
import { routeConfig } from '../../shared/routes.ts'
import { readTextFile, replaceFile } from '../system/files.ts'
import { routesFile } from '../system/home.ts'

const FORMAT = 1

const savedRoute = routeConfig.extend({ running: z.boolean().default(true) })
export type SavedRoute = z.output<typeof savedRoute>

/** A file that cannot be read is an error, never an empty list that the next save would make true. */
export function readRoutes(home: string): SavedRoute[] {
  const file = routesFile(home)
  try {
    const text = existsSync(file) ? readTextFile(file) : ''
    const { format = FORMAT, routes } = z
      .looseObject({ format: z.number().optional() })
      .parse(text.trim() ? JSON.parse(text) : {})
    if (format > FORMAT) throw new Error('it was written by a newer Sluice. Upgrade Sluice to use it')
    return z.object({ routes: z.array(savedRoute).default([]) }).parse({ routes }).routes
  } catch (error) {
    // JSON's own message quotes the file, which holds secrets.
    const cause =
      error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error).replace(/, (?:\.\.\.)?".*/s, '')
    throw new UserError(`${file} cannot be read, and was left as it is: ${cause}`)
  }
}

export function writeRoutes(home: string, routes: SavedRoute[]): void {
  replaceFile(routesFile(home), JSON.stringify({ format: FORMAT, routes }, null, 2) + '\n')
}
