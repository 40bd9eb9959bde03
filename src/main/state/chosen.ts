// Which state store the app, and `sluice approvals`, are pointed at.
import { stateFolder } from '../policy/files.ts'
import { readSettings } from '../system/settings-file.ts'
import type { StateOptions } from './state-store.ts'

let flags: Partial<StateOptions> = {}

/** The `--state-*` flags of this run. They go before the settings, and are not saved. */
export function chooseState(given: Partial<StateOptions>): void {
  flags = given
}

export const chosenFlags = (): Partial<StateOptions> => flags

export function chosenState(home: string): StateOptions {
  const { stateDsn, statePrefix } = readSettings(home).settings
  const saved =
    flags.dir || flags.dsn ? undefined : { dsn: stateDsn.trim() || undefined, prefix: statePrefix }
  return {
    dir: flags.dir ?? stateFolder(home),
    dsn: flags.dsn ?? saved?.dsn,
    prefix: flags.prefix ?? saved?.prefix,
  }
}
