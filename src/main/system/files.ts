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

/** From a file's first bytes: a byte order mark, or the empty half of a character. */
export function encodingOf([first, second]: Buffer): 'utf-8' | 'utf-16le' | 'utf-16be' {
  if ((first === 0xff && second === 0xfe) || (first && second === 0)) return 'utf-16le'
  return (first === 0xfe && second === 0xff) || (first === 0 && second) ? 'utf-16be' : 'utf-8'
}

const COMMENT = /^\s*(#|\/\/).*|\s(#|\/\/) [^"]{0,500}$/
/** The spaces tell it from a pair of path patterns. */
const BLOCK_COMMENT = /(?<!\S)\/\*[*!]?\s[^]{0,5000}?\*\//g

/** An older encoding is refused, since a rule about "José" would quietly never match. In a comment it does no harm. */
export function decodeText(bytes: Buffer, { fatal = true } = {}): string {
  try {
    return new TextDecoder(encodingOf(bytes), { fatal }).decode(bytes)
  } catch (error) {
    if (codeOf(error) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error
    const text = decodeText(bytes, { fatal: false })
    const code = text.replaceAll(BLOCK_COMMENT, (comment) => comment.replaceAll('\uFFFD', ''))
    const line = 1 + code.split(/\r\n?|\n/).findIndex((each) => each.replace(COMMENT, '').includes('\uFFFD'))
    if (line === 0) return text
    throw new Error(`line ${line} is neither UTF-8 nor UTF-16, so save the file as UTF-8`, { cause: error })
  }
}

/** A text file as editors save it. */
export const readTextFile = (file: string, options?: { fatal: boolean }): string =>
  decodeText(readFileSync(file), options)
