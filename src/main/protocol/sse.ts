// Server-sent events, read as bytes. A proxy needs each event's exact bytes as well as its meaning, which the
// libraries that decode to text do not give.

const [LF, CR, COLON, SPACE] = [0x0a, 0x0d, 0x3a, 0x20]
const BOM = Buffer.from('\uFEFF')
const NEWLINE = Buffer.from('\n')

export interface SseFields {
  name?: string
  id?: string
  retry?: number
  data?: Buffer
}

/** An event up to its blank line, or a comment between events, which has no fields. */
export interface SseEvent extends SseFields {
  /** The events' bytes, one after another, are the stream. */
  raw: Buffer[]
}

const joined = (pieces: Buffer[]) => (pieces.length === 1 && pieces[0] ? pieces[0] : Buffer.concat(pieces))

export class SseParser {
  #event: SseEvent = { raw: [] }
  #data: Buffer[] = []
  #line: Buffer[] = []
  #pendingBytes = 0
  #isFirstLine = true
  #afterCr = false

  /** The size of the event that has begun and not ended. */
  get pendingBytes(): number {
    return this.#pendingBytes
  }

  push(chunk: Buffer): SseEvent[] {
    const events: SseEvent[] = []
    let start = 0
    if (this.#afterCr && chunk[0] === LF) {
      start = 1
      if (this.#event.raw.length > 0) this.#keep(NEWLINE)
      else events.push({ raw: [NEWLINE] })
    }
    let [lf, cr] = [chunk.indexOf(LF, start), chunk.indexOf(CR, start)]
    while (lf >= 0 || cr >= 0) {
      const end = cr >= 0 && (lf < 0 || cr < lf) ? cr : lf
      const next = end === cr && lf === cr + 1 ? end + 2 : end + 1
      const isBetweenEvents = this.#event.raw.length === this.#line.length
      this.#line.push(chunk.subarray(start, end))
      this.#keep(chunk.subarray(start, next))
      const line = this.#takeLine()
      if (line.length === 0 || (line[0] === COLON && isBetweenEvents)) events.push(this.#takeEvent())
      else this.#readField(line)
      start = next
      if (lf >= 0 && lf < start) lf = chunk.indexOf(LF, start)
      if (cr >= 0 && cr < start) cr = chunk.indexOf(CR, start)
    }
    if (start < chunk.length) {
      this.#line.push(chunk.subarray(start))
      this.#keep(chunk.subarray(start))
    }
    if (chunk.length > 0) this.#afterCr = chunk.at(-1) === CR
    return events
  }

  #keep(bytes: Buffer): void {
    this.#event.raw.push(bytes)
    this.#pendingBytes += bytes.length
  }

  #takeLine(): Buffer {
    const line = joined(this.#line.splice(0))
    const hasBom = this.#isFirstLine && line.subarray(0, BOM.length).equals(BOM)
    this.#isFirstLine = false
    return hasBom ? line.subarray(BOM.length) : line
  }

  #takeEvent(): SseEvent {
    const event = this.#event
    if (this.#data.length > 0) event.data = joined(this.#data.splice(0))
    this.#event = { raw: [] }
    this.#pendingBytes = 0
    return event
  }

  #readField(line: Buffer): void {
    const colon = line.indexOf(COLON)
    const nameEnd = colon < 0 ? line.length : colon
    const name = line.toString('latin1', 0, Math.min(nameEnd, 8))
    const value = line.subarray(nameEnd + (line[nameEnd + 1] === SPACE ? 2 : 1))
    if (name === 'data') this.#data.push(...(this.#data.length > 0 ? [NEWLINE, value] : [value]))
    else if (name === 'event') this.#event.name = value.toString()
    else if (name === 'id' && !value.includes(0)) this.#event.id = value.toString()
    else if (name === 'retry' && /^\d+$/.test(value.toString())) this.#event.retry = Number(value.toString())
  }
}

/** The JSON-RPC text that an event carries, if it is of the kind that does. */
export const messageIn = ({ name, data }: SseFields): Buffer | undefined =>
  (!name || name === 'message') && data?.length ? data : undefined

export function encodeEvent({ name = 'message', id, retry, data = Buffer.alloc(0) }: SseFields): Buffer[] {
  const head = `event: ${name}\n${id === undefined ? '' : `id: ${id}\n`}${retry === undefined ? '' : `retry: ${retry}\n`}`
  const hasBreaks = data.includes(LF) || data.includes(CR)
  const lines = hasBreaks
    ? Buffer.from(data.toString('latin1').replaceAll(/\r\n?|\n/g, '\ndata: '), 'latin1')
    : data
  return [Buffer.from(`${head}data: `), lines, Buffer.from('\n\n')]
}
