import { createHash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { replaceFile } from '../../system/files.ts'

/** A file for programs to read. It is named by its content, so that no process changes what another's reads. */
export function keptFile(home: string, stem: string, extension: string, text: string): string {
  const hash = createHash('sha256').update(text).digest('hex').slice(0, 16)
  const file = join(home, 'outgoing', `${stem}-${hash}.${extension}`)
  if (!existsSync(file) || readFileSync(file, 'utf8') !== text) replaceFile(file, text)
  return file
}
