import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { FILE_MODE, FOLDER_MODE } from './home.ts'

/** Node's own recursive mkdir never returns where a parent refuses children with ENOENT, as /proc does. */
export function makeFolder(folder: string): void {
  if (existsSync(folder)) return
  if (dirname(folder) !== folder) makeFolder(dirname(folder))
  try {
    mkdirSync(folder, FOLDER_MODE)
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error
  }
}

/** Readers see the old content or the new, never a part. `finish` gets the new file just before, and may refuse. */
export function replaceFile(
  file: string,
  content: string | Uint8Array,
  mode = FILE_MODE,
  finish?: (draft: string) => void,
): void {
  const draft = `${file}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`
  makeFolder(dirname(file))
  try {
    writeFileSync(draft, content, { mode })
    finish?.(draft)
    renameSync(draft, file)
  } finally {
    rmSync(draft, { force: true })
  }
}

/** A text file as editors save it: UTF-8, or UTF-16 behind a byte order mark. */
export const readTextFile = (file: string): string => decodeText(readFileSync(file))

export function decodeText(bytes: Buffer): string {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return bytes.toString('utf16le', 2)
  if (bytes[0] === 0xfe && bytes[1] === 0xff && bytes.length % 2 === 0)
    return Buffer.from(bytes).swap16().toString('utf16le', 2)
  return bytes.toString().replace(/^\uFEFF/, '')
}
