import {
  accessSync,
  chmodSync,
  constants,
  existsSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
} from 'node:fs'
import { readTextFile, replaceFile } from './files.ts'

function encodedLike(original: Buffer, text: string): Buffer {
  const start = original.toString('hex', 0, 3)
  if (start.startsWith('fffe')) return Buffer.from('\uFEFF' + text, 'utf16le')
  if (start.startsWith('feff')) return Buffer.from('\uFEFF' + text, 'utf16le').swap16()
  return Buffer.from(start === 'efbbbf' ? '\uFEFF' + text : text)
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
  accessSync(file, constants.W_OK)
  const [original, text, { mode }] = [readFileSync(file), readTextFile(file), statSync(file)]
  if (!encodedLike(original, text).equals(original)) throw new Error('it is neither UTF-8 nor UTF-16')
  const write = (bytes: Buffer) => {
    replaceFile(file, bytes)
    chmodSync(file, mode)
  }
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text)
  const changed = isCrlf ? change(text.replaceAll('\r\n', '\n')).replaceAll('\n', '\r\n') : change(text)
  write(encodedLike(original, changed))
  return () => write(original)
}
