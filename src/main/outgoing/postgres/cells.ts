// A value as it travels, and as it is kept.
import type { PostgresColumn } from '../../../shared/outgoing/postgres.ts'
import type { Cell } from '../../../shared/outgoing/sql.ts'
import { bufferFrom, bytesFrom } from '../bytes.ts'
import { codecOf } from './binary.ts'

/** No format means text, and one is for all values. */
export const isBinaryAt = (formats: number[], index: number): boolean =>
  formats[formats.length === 1 ? 0 : index] === 1

/** `binaryType` is the type of a value in the binary format, where that is known. */
export function cellFrom(bytes: Buffer | null, binaryType?: string): Cell {
  if (!bytes) return null
  const codec = binaryType === undefined ? undefined : codecOf(binaryType)
  if (!codec) return bytesFrom(bytes)
  try {
    const text = codec.read(bytes)
    // Text that cannot be written back, such as a year before 1, would fail on replay.
    codec.write(text)
    return bytesFrom(Buffer.from(text, 'latin1'))
  } catch {
    return { base64: bytes.toString('base64') }
  }
}

/** Throws if the cell cannot be given in that format. */
export function bytesFor(cell: Cell, column: PostgresColumn | undefined, isBinary: boolean): Buffer | null {
  if (cell === null) return null
  const bytes = bufferFrom(cell)
  if (!column || isBinary === (column.binary ?? false)) return bytes
  const codec = isBinary ? codecOf(column.type) : undefined
  if (!codec)
    throw new Error(
      `the client wants "${column.name}" as ${isBinary ? 'binary' : 'text'}, unlike when it was recorded`,
    )
  try {
    return codec.write(bytes.toString('latin1'))
  } catch {
    if (typeof cell !== 'string') return bytes
    throw new Error(`a value of "${column.name}" is not of the type ${column.type}`)
  }
}
