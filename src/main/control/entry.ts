// How a session is found: its proxy keeps a file for it, which names the process's socket and holds its token.
import { join } from 'node:path'

export const CONTROL_FORMAT = 1

export interface Entry {
  format: number
  address: string
  token: string
}

export const controlFolder = (home: string): string => join(home, 'control')
export const entryFile = (home: string, session: string): string =>
  join(controlFolder(home), `${encodeURIComponent(session)}.json`)
