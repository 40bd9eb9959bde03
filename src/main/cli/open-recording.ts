import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { plural } from '../../shared/format.ts'
import type { ImportReport } from '../../shared/share.ts'
import { lastOriginal, resolveSession } from '../store/sessions.ts'
import { Store } from '../store/store.ts'
import { openStore } from './open-store.ts'
import { tell } from './output.ts'
import { withProgress } from './progress.ts'

export interface Recording {
  store: Store
  session: string
  /** It came from a file, some of which could not be read. */
  isDamaged?: boolean
}

export function tellProblems(file: string, { problems, problemCount }: ImportReport): void {
  for (const { line, message } of problems) tell(`${file}: line ${line} ${message}`)
  if (problemCount > problems.length)
    tell(`${file}: ${plural(problemCount - problems.length, 'more line')} could not be read.`)
}

/** No id has a dot or a slash, so such a word is a file even if it is missing. */
const isFile = (given: string) =>
  /[./\\]/.test(given) || (given !== 'last' && statSync(given, { throwIfNoEntry: false })?.isFile())

async function openFile(file: string): Promise<Recording> {
  const { importFile } = await import('../share/import.ts')
  const folder = mkdtempSync(join(tmpdir(), 'sluice-'))
  const store = new Store(folder, 0)
  process.once('exit', () => {
    store.close()
    rmSync(folder, { recursive: true, force: true })
  })
  const report = await withProgress(
    `reading ${file}`,
    store.use((db) => importFile(db, file)),
  )
  tellProblems(file, report)
  return { store, session: report.session, isDamaged: report.problemCount > 0 }
}

/**
 * What a `SESSION` or `FILE` argument names. A file is read into a store that lasts as long as the process.
 * `last` passes over replays unless told not to, since each leaves a newer session behind.
 */
export async function openRecording(given: string, { lastMayBeReplay = false } = {}): Promise<Recording> {
  if (isFile(given)) return openFile(given)
  const store = openStore()
  const original = given === 'last' && !lastMayBeReplay ? store.use(lastOriginal) : undefined
  return { store, session: original ?? store.use((db) => resolveSession(db, given)) }
}
