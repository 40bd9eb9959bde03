// How a session is found: its proxy keeps a file for it, which names the process's socket and holds its token.
import { readdirSync, readFileSync, rmdirSync, rmSync, statSync } from 'node:fs'
import { connect } from 'node:net'
import { basename, dirname, join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { isAlive, isSinceBoot, ownIdentity, type ProcessIdentity } from '../system/liveness.ts'

export const CONTROL_FORMAT = 1
/** Of the temporary folder for a socket whose path in the data folder would be too long. */
export const SPARE_PREFIX = 'sluice-control-'
/** A socket this new may be about to listen. */
const YOUNG_MS = 60_000

export interface Entry {
  format: number
  address: string
  token: string
  owner: ProcessIdentity
}

export const controlFolder = (home: string): string => join(home, 'control')
export const entryFile = (home: string, session: string): string =>
  join(controlFolder(home), `${encodeURIComponent(session)}.json`)

export function remove(removal: () => void): void {
  try {
    removal()
  } catch {
    // It is gone already, or the next sweep takes it.
  }
}

const isRefused = (path: string) =>
  new Promise<boolean>((resolve) => {
    const socket = connect({ path }, () => socket.destroy()).unref()
    socket.on('error', (error) => resolve(codeOf(error) === 'ECONNREFUSED')).on('close', () => resolve(false))
  })

/** Removes what killed processes have left behind. Living ones are not disturbed. */
export async function sweep(home: string): Promise<void> {
  const folder = controlFolder(home)
  const unclaimed = new Set<string>()
  let files: string[] = []
  remove(() => (files = readdirSync(folder).map((name) => join(folder, name))))
  for (const file of files.filter((each) => each.endsWith('.sock')))
    remove(() => statSync(file).mtimeMs < Date.now() - YOUNG_MS && unclaimed.add(file))
  for (const file of files.filter((each) => each.endsWith('.json')))
    remove(() => {
      const { format, address, owner } = JSON.parse(readFileSync(file, 'utf8')) as Entry
      unclaimed.delete(address)
      // An entry gives no signs of life, so one from another container is never taken for dead.
      const isOtherBoot =
        owner.exact && owner.exact.boot !== ownIdentity().exact?.boot && !isSinceBoot(statSync(file).mtimeMs)
      if (format > CONTROL_FORMAT || (!isOtherBoot && isAlive(owner, Date.now()))) return
      rmSync(file)
      const isSpare = basename(dirname(address)).startsWith(SPARE_PREFIX)
      if ((isSpare || dirname(address) === folder) && statSync(address).isSocket()) rmSync(address)
      if (isSpare) rmdirSync(dirname(address))
    })
  // A listener with no session has no entry.
  for (const file of unclaimed) if (await isRefused(file)) remove(() => rmSync(file))
}
