import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { makeFolder, readTextFile } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'
import { newToken } from '../system/tokens.ts'

function create(file: string): void {
  try {
    writeFileSync(file, newToken() + '\n', { mode: FILE_MODE, flag: 'wx' })
  } catch (error) {
    // Another proxy was first, and its token serves both.
    if (codeOf(error) !== 'EEXIST') throw error
  }
}

/** From the environment, or from the data folder, where it is made if need be. */
export function adminToken(home: string): string {
  const given = process.env.SLUICE_ADMIN_TOKEN?.trim()
  if (given) return given
  const file = join(home, 'admin-token')
  try {
    makeFolder(home)
    if (!existsSync(file)) create(file)
    const token = readTextFile(file).trim()
    if (!token) throw new Error('it is empty')
    return token
  } catch (error) {
    throw new UserError(
      `The admin API has no token in ${file}: ${messageOf(error)}. Delete the file, or set SLUICE_ADMIN_TOKEN.`,
    )
  }
}
