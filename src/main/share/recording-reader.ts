import { UserError } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import { isObject, scalarText, tryParse } from '../../shared/json-text.ts'
import { exchangeSchema } from '../../shared/outgoing/exchange.ts'
import { MAX_FRAME_BYTES } from '../protocol/line-framer.ts'
import { holdsExchange } from '../store/exchange-text.ts'
import type { LineFile } from './line-file.ts'
import { PART_BYTES, RECORDING_FORMAT, recordingLine } from './recording-format.ts'
import type { ExchangeLine, FrameLine, Header } from './recording-format.ts'

/** An oversize frame is stored in pieces that may pass the limit by a little. */
const MOST_PARTS = (2 * MAX_FRAME_BYTES) / PART_BYTES

export type Entry = Header | ExchangeLine | (FrameLine & { body: Buffer }) | { type: 'gap'; line: number }

function isExchange(body: Buffer): boolean {
  try {
    return exchangeSchema.safeParse(tryParse(body.toString())).success
  } catch {
    return false // It nests too deep.
  }
}

/** What is whole in a recording, with a gap wherever something is not. */
export function* entriesOf(file: LineFile, name: string): Generator<Entry> {
  let parts = { of: -1, bodies: [] as Buffer[], bytes: 0 }
  let [frames, lastId, gapped, sessionsDue] = [0, -1, 0, 0]
  let [hasBegun, hasEnded] = [false, false]
  for (const text of file.lines()) {
    const value = tryParse(text)
    if (
      !hasBegun &&
      isObject(value) &&
      value.type === 'sluice' &&
      Number(scalarText(value.format)) > RECORDING_FORMAT
    )
      throw new UserError(
        `${name} was written by a newer Sluice (format ${Number(value.format)}; this one reads up to ${RECORDING_FORMAT}). ` +
          'Nothing was imported. Upgrade Sluice to open it.',
      )
    const { data: line, error } = recordingLine.safeParse(value)
    if (!isObject(value)) file.rejectSyntax()
    else if (!line) file.reject(`has a missing or wrong "${error.issues[0]?.path.join('.')}".`)
    else if (line.type === 'sluice' && hasBegun && !line.isBehind) {
      file.reject('begins another recording, which was not read. Give each a file of its own.')
      return
    } else if (line.type === 'sluice') {
      if (hasBegun && !hasEnded && file.problemCount === gapped)
        file.reject('begins a session, but the one before went on.')
      if (hasBegun && file.problemCount > gapped) yield { type: 'gap', line: file.line - 1 }
      sessionsDue = hasBegun ? sessionsDue - 1 : (line.sessionsBehind ?? 0)
      ;[frames, lastId, gapped] = [0, -1, file.problemCount]
      ;[hasBegun, hasEnded] = [true, false]
      yield line
    } else if (hasEnded && sessionsDue > 0) file.reject('belongs to a session whose header is missing.')
    else if (line.type === 'part') {
      if (parts.of !== line.of) parts = { of: line.of, bodies: [], bytes: 0 }
      const body = Buffer.from(line.base64, 'base64')
      if ((parts.bytes += body.length) <= MOST_PARTS * PART_BYTES) parts.bodies.push(body)
    } else if (line.type === 'end') {
      hasEnded = true
      if (frames < line.frames && file.problemCount === 0)
        file.reject(`counts ${plural(line.frames, 'frame')}, and the file has ${frames}.`)
    } else if (line.type === 'frame' && line.id <= lastId) file.reject('repeats a frame, or is out of order.')
    else if (
      line.type === 'frame' &&
      line.parts &&
      (parts.of !== line.id || parts.bodies.length !== line.parts)
    )
      file.reject('lacks some of its parts.')
    else {
      if (hasBegun && file.problemCount > gapped) yield { type: 'gap', line: file.line - 1 }
      gapped = file.problemCount
      hasBegun = true
      if (line.type !== 'frame') yield line
      else {
        const body = line.parts
          ? Buffer.concat(parts.bodies.splice(0))
          : Buffer.from(line.text ?? line.base64 ?? '', line.text === undefined ? 'base64' : 'utf8')
        if (holdsExchange(line.kind) && !isExchange(body)) {
          file.reject('holds an outgoing call that cannot be read.')
          continue
        }
        frames++
        lastId = line.id
        yield Object.assign(line, { body })
      }
    }
  }
  if ((!hasEnded || sessionsDue > 0) && file.problemCount === gapped)
    file.reject('is the last, but the recording went on.')
  if (hasBegun && file.problemCount > gapped) yield { type: 'gap', line: file.line }
}
