// The files of the journal folder: `<session>.<index>.<state>`.
import { closeSync, fstatSync, openSync, readdirSync, readSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { codeOf } from '../../shared/errors.ts'
import { decodeRecords, type Decoded } from './record.ts'

/**
 * A segment only ever moves forward through these: `open` is being written, `closed` is whole, `torn` ended
 * in a write that failed, and `dropped` is what the size cap left of it.
 */
const STATES = ['open', 'closed', 'torn', 'dropped'] as const
export type SegmentState = (typeof STATES)[number]

export interface Segment {
  session: string
  index: number
  state: SegmentState
}

export const segmentFile = (folder: string, { session, index, state }: Segment): string =>
  join(folder, `${session}.${String(index).padStart(6, '0')}.${state}`)

const NAME = new RegExp(String.raw`^([\w-]+)\.(\d{6,})\.(${STATES.join('|')})$`)

/** In order of index. A file that is renamed meanwhile may be missed. */
export function listSegments(folder: string): Segment[] {
  let names: string[]
  try {
    names = readdirSync(folder)
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return []
    throw error
  }
  return names
    .flatMap((name) => {
      const [, session, index, state] = NAME.exec(name) ?? []
      return session ? { session, index: Number(index), state: state as SegmentState } : []
    })
    .toSorted((a, b) => a.index - b.index)
}

/** In whatever state it is by now. */
export function removeSegment(folder: string, segment: Segment): void {
  for (const state of STATES.slice(STATES.indexOf(segment.state)))
    rmSync(segmentFile(folder, { ...segment, state }), { force: true })
}

export interface SegmentRead extends Decoded {
  state: SegmentState
  /** No whole record follows the ones read. */
  exhausted: boolean
  size: number
  modifiedAt: number
}

function readAt(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, length))
  return bytes.subarray(0, length > 0 ? readSync(fd, bytes, 0, length, offset) : 0)
}

function readOpened(fd: number, state: SegmentState, offset: number, budget: number): SegmentRead {
  const { size, mtimeMs } = fstatSync(fd)
  let decoded = decodeRecords(readAt(fd, offset, Math.min(budget, size - offset)))
  let reach = offset + budget
  if (decoded.records.length === 0 && decoded.nextBytes !== undefined) {
    reach = offset + decoded.nextBytes
    if (reach <= size) decoded = decodeRecords(readAt(fd, offset, decoded.nextBytes))
  }
  return { ...decoded, state, exhausted: decoded.damaged || reach >= size, size, modifiedAt: mtimeMs }
}

/**
 * Reads about `budget` bytes of records, and at least one if it is whole. The states are tried in the order
 * in which they change, so a rename cannot hide the file. A dropped segment is always read whole.
 */
export function readSegment(
  folder: string,
  { session, index }: Omit<Segment, 'state'>,
  offset: number,
  budget: number,
): SegmentRead | undefined {
  for (const state of STATES) {
    let fd: number
    try {
      fd = openSync(segmentFile(folder, { session, index, state }), 'r')
    } catch (error) {
      if (codeOf(error) === 'ENOENT') continue
      throw error
    }
    try {
      return state === 'dropped' ? readOpened(fd, state, 0, Infinity) : readOpened(fd, state, offset, budget)
    } finally {
      closeSync(fd)
    }
  }
  return undefined
}
