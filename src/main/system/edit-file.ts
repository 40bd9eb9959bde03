import {
  accessSync,
  chmodSync,
  chownSync,
  closeSync,
  constants,
  existsSync,
  fsyncSync,
  openSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { decodeText, replaceFile } from './files.ts'
import { FILE_MODE } from './home.ts'

function encodedLike(original: Buffer, text: string): Buffer {
  const start = original.toString('hex', 0, 3)
  if (start.startsWith('fffe')) return Buffer.from('\uFEFF' + text, 'utf16le')
  if (start.startsWith('feff')) return Buffer.from('\uFEFF' + text, 'utf16le').swap16()
  return Buffer.from(start === 'efbbbf' ? '\uFEFF' + text : text)
}

/** Refuses bytes that would not survive being written back. */
export function exactText(bytes: Buffer): string {
  const text = decodeText(bytes)
  if (!encodedLike(bytes, text).equals(bytes))
    throw new Error('it is neither UTF-8 nor UTF-16 with a byte order mark, so save the file as UTF-8')
  return text
}

/** Without this, a power cut after the rename may leave an empty file. */
function flush(file: string): void {
  const descriptor = openSync(file, 'r+')
  try {
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
}

/** `check` comes after all that is slow, so that another program has the least time to get in between. */
function writeOver(file: string, bytes: Buffer, check?: () => void): void {
  const { mode, nlink, uid, gid } = statSync(file)
  // A rename would part the file from its other hard links.
  if (nlink > 1) {
    check?.()
    return writeFileSync(file, bytes)
  }
  replaceFile(file, bytes, FILE_MODE, (draft) => {
    flush(draft)
    if (process.getuid?.() === 0) chownSync(draft, uid, gid)
    chmodSync(draft, mode)
    check?.()
  })
}

function checkUnchanged(file: string, original: Buffer): void {
  if (!readFileSync(file).equals(original)) throw new Error('another program has just changed it')
}

/** Gives a real path new text in its own encoding, unless another program has changed it since `original` was read. */
export function rewriteFile(file: string, original: Buffer, text: string): void {
  const bytes = encodedLike(original, text)
  accessSync(file, constants.W_OK)
  writeOver(file, bytes, () => checkUnchanged(file, original))
  if (!readFileSync(file).equals(bytes)) throw new Error('another program wrote over the change')
}

export function createFile(file: string, text: string): void {
  replaceFile(file, text, FILE_MODE, (draft) => {
    flush(draft)
    if (existsSync(file)) throw new Error('another program has just made it')
  })
}

export function removeFile(file: string, original: Buffer): void {
  checkUnchanged(file, original)
  rmSync(file)
}

/**
 * Changes the text of a person's file, which need not exist, and nothing else about it: links to it, its mode,
 * encoding and line endings stay. Gives what puts the old content back.
 */
export function editTextFile(path: string, change: (text: string) => string): () => void {
  if (!existsSync(path)) {
    replaceFile(path, change(''))
    return () => rmSync(path, { force: true })
  }
  const file = realpathSync(path)
  const original = readFileSync(file)
  const text = exactText(original)
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text)
  const changed = isCrlf ? change(text.replaceAll('\r\n', '\n')).replaceAll('\n', '\r\n') : change(text)
  rewriteFile(file, original, changed)
  return () => writeOver(file, original)
}
