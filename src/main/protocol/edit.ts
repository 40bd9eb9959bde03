// Changes to a message that leave all its other bytes alone. Latin-1 maps bytes to characters one to one.
import { membersOf, spanAt } from '../../shared/json-text.ts'
import { NEWLINE } from './line-framer.ts'

/** A key outside ASCII can only be found in decoded text. */
const encodingFor = (path: readonly string[]) => (/^[ -~]*$/.test(path.join('')) ? 'latin1' : 'utf8')

/** Sets the value at a path to some JSON text. The last key is added if its object lacks it. */
export function setAt(bytes: Buffer, path: readonly string[], json: string): Buffer {
  const encoding = encodingFor(path)
  const text = bytes.toString(encoding)
  const splice = (start: number, end: number, piece: string) =>
    Buffer.concat([
      Buffer.from(text.slice(0, start), encoding),
      Buffer.from(piece),
      Buffer.from(text.slice(end), encoding),
    ])
  const span = spanAt(text, path)
  if (span) return splice(span.start, span.end, json)
  const parent = spanAt(text, path.slice(0, -1))
  const open = parent ? parent.start + text.slice(parent.start, parent.end).search(/\S/) : -1
  if (text[open] !== '{') return bytes
  const comma = membersOf(text, open).length > 0 ? ',' : ''
  return splice(open + 1, open + 1, `${JSON.stringify(path.at(-1))}:${json}${comma}`)
}

/** Keeps only some items of the array at a path. */
export function keepItems(
  bytes: Buffer,
  path: readonly string[],
  isKept: (index: number) => boolean,
): Buffer {
  const encoding = encodingFor(path)
  const text = bytes.toString(encoding)
  const array = spanAt(text, path)
  if (!array || !text.slice(array.start, array.end).trimStart().startsWith('[')) return bytes
  const items = membersOf(text, array.start).filter((_, index) => isKept(index))
  const kept = items.map(({ start, end }) => text.slice(start, end)).join()
  return Buffer.from(`${text.slice(0, array.start)}[${kept}]${text.slice(array.end)}`, encoding)
}

const LINE_END = Buffer.from('\n')
const COPIED_BYTES = 256_000

/** The same as `asLine`, without copying a large message that needs no change. */
export const linePieces = (message: Buffer): Buffer[] =>
  message.length > COPIED_BYTES && !message.includes(NEWLINE) && !message.includes(0x0d)
    ? [message, LINE_END]
    : [asLine(message)]

/** A message as one line of stdio. In JSON a line break can only be spacing, so it becomes a space. */
export function asLine(message: Buffer): Buffer {
  let end = message.length
  while (message[end - 1] === NEWLINE || message[end - 1] === 0x0d) end--
  const line = Buffer.allocUnsafe(end + 1)
  message.copy(line, 0, 0, end)
  line[end] = 0
  for (const mark of [NEWLINE, 0x0d])
    for (let at = line.indexOf(mark); at >= 0; at = line.indexOf(mark, at)) line[at] = 0x20
  line[end] = NEWLINE
  return line
}
