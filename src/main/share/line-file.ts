// Reads a text file a line at a time, however it was saved, and keeps count of the lines that are of no use.
import { isUtf8 } from 'node:buffer'
import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import type { ImportReport } from '../../shared/share.ts'
import { LineFramer } from '../protocol/line-framer.ts'
import { encodingOf } from '../system/files.ts'

const CHUNK_BYTES = 256_000
const LONGEST_LINE_BYTES = 128_000_000
const LISTED_PROBLEMS = 20

export function sizeOfFile(file: string, name: string): number {
  try {
    const stats = statSync(file)
    if (stats.isFile()) return stats.size
    throw new Error(stats.isDirectory() ? 'it is a folder' : 'it is not a regular file')
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)
    throw new UserError(`Cannot read ${name}: ${cause}.`)
  }
}

/** One reading of a file. */
export class LineFile {
  readonly problems: ImportReport['problems'] = []
  problemCount = 0
  readonly remarks = new Set<string>()
  /** The number of the line last given. */
  line = 0
  bytesRead = 0
  /** The line last given has no line ending. */
  #isUnended = false
  readonly #file: string
  readonly #longest: number

  constructor(file: string, longest = LONGEST_LINE_BYTES) {
    this.#file = file
    this.#longest = longest
  }

  /** `message` goes on from "Line 7". */
  reject(message: string): void {
    if (++this.problemCount <= LISTED_PROBLEMS) this.problems.push({ line: this.line, message })
  }

  rejectSyntax(): void {
    this.reject(this.#isUnended ? 'is cut short.' : 'is not a JSON object.')
  }

  /** Trimmed, and never empty. */
  *lines(): Generator<string> {
    const framer = new LineFramer()
    let isOverlong = false
    const read = (bytes: Buffer): string => {
      this.line++
      const problem =
        isOverlong || bytes.length > this.#longest
          ? `is longer than ${formatBytes(this.#longest)}.`
          : !this.#isUnended && !isUtf8(bytes) && 'is not UTF-8.'
      isOverlong = false
      if (problem) this.reject(problem)
      // Trimming takes a byte order mark too. DOS programs end a file with Ctrl+Z.
      const text = problem ? '' : bytes.toString().trim()
      return text === '\u001a' ? '' : text
    }
    for (const chunk of this.#chunks()) {
      for (const bytes of framer.push(chunk)) {
        const text = read(bytes)
        if (text) yield text
      }
      if (framer.pendingBytes > this.#longest) isOverlong = framer.flush() !== undefined
    }
    const rest = framer.flush()
    this.#isUnended = true
    const text = rest || isOverlong ? read(rest ?? Buffer.alloc(0)) : ''
    if (text) yield text
  }

  /** As UTF-8. */
  *#chunks(): Generator<Buffer> {
    const descriptor = openSync(this.#file, 'r')
    try {
      let decoder: InstanceType<typeof TextDecoder> | undefined
      for (;;) {
        const space = Buffer.allocUnsafe(CHUNK_BYTES)
        const chunk = space.subarray(0, readSync(descriptor, space))
        if (chunk.length === 0) return
        if (this.bytesRead === 0 && encodingOf(chunk) !== 'utf-8')
          decoder = new TextDecoder(encodingOf(chunk))
        this.bytesRead += chunk.length
        yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk
      }
    } finally {
      closeSync(descriptor)
    }
  }
}
