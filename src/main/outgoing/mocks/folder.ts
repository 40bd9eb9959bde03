// Where mocks of outgoing calls are. The app also lists those that were saved elsewhere.
import { appendFileSync, existsSync, readdirSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { tryParse } from '../../../shared/json-text.ts'
import { makeFolder, readTextFile } from '../../system/files.ts'
import { FILE_MODE } from '../../system/home.ts'

export const usualMockFolder = (home: string): string => join(home, 'mocks', 'outgoing')

/** One path a line, as a JSON string. */
const indexFile = (home: string) => join(home, 'mocks', 'elsewhere.jsonl')

export function rememberMock(home: string, file: string): void {
  if (dirname(file) === usualMockFolder(home)) return
  try {
    makeFolder(dirname(indexFile(home)))
    appendFileSync(indexFile(home), `${JSON.stringify(file)}\n`, { mode: FILE_MODE })
  } catch {
    // The mock itself is safe, and is only not listed.
  }
}

export const yamlFilesIn = (folder: string): string[] =>
  (existsSync(folder) ? readdirSync(folder) : [])
    .filter((name) => /^[^.].*\.ya?ml$/i.test(name))
    .map((name) => resolve(folder, name))

export function knownMockFiles(home: string): string[] {
  const lines = existsSync(indexFile(home)) ? readTextFile(indexFile(home)).split('\n') : []
  const elsewhere = lines.map(tryParse).filter((file) => typeof file === 'string')
  return [
    ...new Set([...yamlFilesIn(usualMockFolder(home)), ...elsewhere.filter((file) => existsSync(file))]),
  ]
}
