// Files on their way between the store and a page. They may hold secrets, so they stay in the data folder.
import { readdirSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { makeFolder } from '../system/files.ts'

const ABANDONED_MS = 3_600_000

const folderOf = (home: string) => join(home, 'transit')

/** `job` must match `JOB`. */
export const transitFile = (home: string, job: string): string => join(folderOf(home), job)

/** Also removes what a closed page or a killed process left. */
export function prepareTransit(home: string): void {
  makeFolder(folderOf(home))
  for (const name of readdirSync(folderOf(home))) {
    const file = join(folderOf(home), name)
    const changedAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity
    if (Date.now() - changedAt > ABANDONED_MS) rmSync(file, { force: true })
  }
}
