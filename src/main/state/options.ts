import { resolve } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { stateFolder } from '../policy/files.ts'
import type { StateOptions } from './state-store.ts'

/** Where state is kept, from what a user gave. No message repeats the DSN, which may hold a password. */
export function stateOptionsOf(home: string, { dir, dsn, prefix }: Partial<StateOptions>): StateOptions {
  if (dir && dsn) throw new UserError('Give either --state-dir or --state-dsn, not both.', 'usage')
  if (dsn && !(/^rediss?:\/\//.test(dsn) && URL.canParse(dsn)))
    throw new UserError('The state DSN must be a redis:// or rediss:// URL.', 'usage')
  return { dir: dir ? resolve(dir) : stateFolder(home), dsn: dsn || undefined, prefix: prefix || undefined }
}
