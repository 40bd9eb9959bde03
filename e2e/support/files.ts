import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

export const pathsUnder = (folder) =>
  readdirSync(folder, { recursive: true }).map((name) => join(folder, name))

/** The files under a folder that hold a text. */
export const filesHolding = (folder, text) =>
  pathsUnder(folder).filter((path) => statSync(path).isFile() && readFileSync(path).includes(text))
