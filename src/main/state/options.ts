import { resolve } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { stateFolder } from '../policy/files.ts'
import type { StateOptions } from './state-store.ts'

/** The message does not repeat the DSN, which may hold a password. */
export function checkDsn(dsn: string): void {
  if (!/^rediss?:\/\//.test(dsn) || !URL.canParse(dsn))
    throw new UserError('--state-dsn takes a redis:// or rediss:// URL.', 'usage')
}

/** Where a proxy keeps its state. Unlike `chosenState`, this takes nothing from the app's settings. */
export function stateOptionsOf(home: string, { dir, dsn, prefix }: Partial<StateOptions>): StateOptions {
  if (dir && dsn) throw new UserError('Give either --state-dir or --state-dsn, not both.', 'usage')
  if (dsn) checkDsn(dsn)
  return { dir: dir ? resolve(dir) : stateFolder(home), dsn: dsn || undefined, prefix: prefix || undefined }
}
