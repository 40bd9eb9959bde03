// The app may never open, so the writers themselves keep the journal folder under its cap.
import { rmSync, statSync, utimesSync } from 'node:fs'
import { replaceFile } from '../system/files.ts'
import { isAlive } from '../system/liveness.ts'
import { encodeRecord, HEAD_BYTES, JOURNAL_FORMAT, jsonPayload, parseEvent, parseHeader } from './record.ts'
import { listSegments, readSegment, segmentFile, type Segment } from './segments.ts'

interface Sized extends Segment {
  size: number
  modifiedAt: number
}

function oldestFirst(folder: string): Sized[] {
  return listSegments(folder)
    .flatMap((segment) => {
      const stats = statSync(segmentFile(folder, segment), { throwIfNoEntry: false })
      return stats ? { ...segment, size: stats.size, modifiedAt: stats.mtimeMs } : []
    })
    .toSorted((a, b) => a.modifiedAt - b.modifiedAt)
}

/** Leaves the header, a mark of the loss and the session's end, so that the gap shows. Gives the bytes freed. */
function drop(folder: string, segment: Sized): number {
  const header = parseHeader(readSegment(folder, segment, 0, HEAD_BYTES)?.records[0])
  if (!header || header.format > JOURNAL_FORMAT) return 0
  if (segment.state === 'open' && isAlive(header.session.writer, segment.modifiedAt)) return 0
  const read = readSegment(folder, segment, 0, Infinity)
  const [first, ...rest] = read?.state === segment.state ? read.records : []
  const end = rest.slice(-1).filter((record) => parseEvent(record)?.type === 'end')
  const lastLost = rest.at(-1 - end.length)
  if (!first || !lastLost) return 0
  const mark = {
    ...lastLost,
    kind: 'event',
    from: 'sluice',
    payload: jsonPayload({ type: 'dropped' }),
  } as const
  const remains = Buffer.concat([first, mark, ...end].map((record) => encodeRecord(record, record.payload)))
  const file = segmentFile(folder, { ...segment, state: 'dropped' })
  replaceFile(file, remains)
  utimesSync(file, new Date(), new Date(segment.modifiedAt))
  rmSync(segmentFile(folder, segment), { force: true })
  return segment.size - remains.length
}

export function enforceCap(folder: string, capBytes: number): void {
  const segments = oldestFirst(folder)
  let excess = segments.reduce((sum, { size }) => sum + size, 0) - capBytes
  // The marks are small, but without a limit of their own they would crowd out the traffic.
  const marks = segments.filter(({ state }) => state === 'dropped')
  let markExcess = marks.reduce((sum, { size }) => sum + size, 0) - capBytes / 4
  for (const mark of marks) {
    if (excess <= 0 || markExcess <= 0) break
    rmSync(segmentFile(folder, mark), { force: true })
    excess -= mark.size
    markExcess -= mark.size
  }
  for (const segment of segments) {
    if (excess <= 0) break
    if (segment.state !== 'dropped') excess -= drop(folder, segment)
  }
}
