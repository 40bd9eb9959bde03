// Brings a recording or a log into the store, a batch at a time.
import { basename } from 'node:path'
import { UserError } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import { isObject, tryParse } from '../../shared/json-text.ts'
import { REDACTED } from '../../shared/secrets.ts'
import type { ImportReport } from '../../shared/share.ts'
import { Pairing } from '../protocol/pairing.ts'
import type { Database } from '../store/database.ts'
import { deleteSession, purgeSome } from '../store/retention.ts'
import { provenanceOf, type StoredSession } from '../store/rows.ts'
import { SessionWriter } from '../store/session-writer.ts'
import { sessionsBehind } from '../store/sessions.ts'
import { Arrival, writePatiently } from './arrival.ts'
import { comparer, copiesOf, covers, holdingOf, inherit, type Holding } from './copies.ts'
import { LineFile, sizeOfFile } from './line-file.ts'
import { RECORDING_FORMAT, type Header } from './recording-format.ts'
import { entriesOf, type Entry } from './recording-reader.ts'
import { RowWriter } from './row-writer.ts'
import type { Steps } from './steps.ts'
import { messagesOf } from './trace-reader.ts'

const LINES_TRIED = 100
const LOG_ENDS = { reason: 'closed', message: 'The log ends here.' } as const

interface Source {
  file: string
  /** What to call the file. It is never used as a path. */
  name: string
  size: number
  isLog: boolean
  header: Header
}

/** For a log, and for a recording that has lost its header. */
const madeUpHeader = (name: string, startedAt: number, isLog: boolean): Header => ({
  type: 'sluice',
  format: RECORDING_FORMAT,
  filter: '',
  session: {
    id: isLog ? 'log' : 'headless',
    name: basename(name)
      .replace(/(?<=.)\.\w+$/, '')
      .slice(0, 200),
    transport: 'stdio',
    startedAt,
    ending: LOG_ENDS,
    redacted: false,
    rebuilt: isLog || undefined,
    label: null,
    endedAt: null,
    command: null,
    cwd: null,
    path: null,
    upstream: null,
    listener: null,
    clientInfo: null,
    serverInfo: null,
    protocolVersion: null,
  },
})

function isLogFile(file: string, name: string): boolean {
  const reading = new LineFile(file)
  let hint = 'It is empty.'
  for (const line of reading.lines()) {
    const value = tryParse(line)
    const type = isObject(value) ? value.type : undefined
    if (type === 'request' || type === 'response') return true
    if (type === 'sluice' || type === 'frame') return false
    if (/^\{\s*"(?:log|resourceSpans)"/.test(line)) {
      hint = 'HAR and OTLP files are for other tools. Export the session in the "sluice" format.'
      break
    }
    if (hint === 'It is empty.' && /^(?:\{$|\[\s*(?:$|\{)|\{.*\r)/.test(line))
      hint = 'It must have one JSON object on each line, with LF or CRLF between them. Was it reformatted?'
    else if (hint === 'It is empty.')
      hint = `Line ${reading.line} is neither a recording's header nor a whole request or response.`
    if (reading.line > LINES_TRIED) break
  }
  const [problem] = reading.problems
  if (problem) hint = `Line ${problem.line} ${problem.message}`
  throw new UserError(`${name} is not a Sluice recording or a trace log. ${hint}`)
}

function identify(file: string, name: string): Source {
  const size = sizeOfFile(file, name)
  const isLog = isLogFile(file, name)
  const reading = new LineFile(file)
  for (const first of isLog ? messagesOf(reading) : entriesOf(reading, name)) {
    if ('session' in first) return { file, name, size, isLog, header: first }
    if ('at' in first) return { file, name, size, isLog, header: madeUpHeader(name, first.at, isLog) }
  }
  const [problem] = reading.problems
  throw new UserError(
    `Nothing in ${name} can be read.${problem ? ` Line ${problem.line} ${problem.message}` : ''}`,
  )
}

/** One batch for each chunk of the file that completes something. */
function* batchesOf<Item>(items: Iterable<Item>, reading: LineFile): Generator<Item[]> {
  let batch: Item[] = []
  let position = 0
  for (const item of items) {
    if (reading.bytesRead > position && batch.length > 0) {
      yield batch
      batch = []
    }
    position = reading.bytesRead
    batch.push(item)
  }
  yield batch
}

/** Reads the file without storing it, to learn how it compares with what may be copies of it. */
function* survey(db: Database, source: Source, reading: LineFile, candidates: StoredSession[]) {
  const { filter, session } = source.header
  const holding: Holding = { filter, redacted: session.redacted, frames: 0, isWhole: false }
  let copies = candidates.map((stored) => ({ stored, differs: comparer(db, stored) }))
  const items: Iterable<object> = source.isLog ? messagesOf(reading) : entriesOf(reading, source.name)
  for (const batch of batchesOf(items, reading)) {
    for (const item of batch) {
      if (!('body' in item && Buffer.isBuffer(item.body))) continue
      const { body } = item
      holding.frames++
      if (!source.isLog) continue
      holding.redacted ||= body.includes(REDACTED)
      copies = copies.filter(({ differs }) => !differs(body))
    }
    yield reading.bytesRead / source.size
  }
  holding.isWhole = reading.problemCount === 0
  return { holding, copies: copies.map(({ stored }) => stored) }
}

/** Gives the frames of all its sessions, since a gateway's and those behind it are compared as one. */
function* storeRecording(db: Database, source: Source, reading: LineFile, arrival: Arrival): Steps<number> {
  const first = { arrival, writer: new RowWriter(db, arrival), frames: 0 }
  const parts = [first]
  let part = first
  let hasBegun = false
  for (const batch of batchesOf(entriesOf(reading, source.name), reading)) {
    const entries: Entry[] = []
    for (const entry of batch) {
      if (entry.type === 'sluice' && hasBegun) {
        part.writer.write(entries.splice(0))
        const inner = new Arrival(db, entry, arrival.stored.id)
        parts.push((part = { arrival: inner, writer: new RowWriter(db, inner, first.writer), frames: 0 }))
      }
      hasBegun = true
      entries.push(entry)
      if (entry.type === 'frame') part.frames++
    }
    part.writer.write(entries)
    yield reading.bytesRead / source.size
  }
  for (const { writer } of parts) writer.finish(reading.problemCount > 0)
  for (const inner of parts.slice(1)) inner.arrival.complete(inner.frames, reading.problemCount === 0)
  return parts.reduce((sum, { frames }) => sum + frames, 0)
}

/** A log's messages are paired as live traffic is. */
function* storeLog(db: Database, source: Source, reading: LineFile, arrival: Arrival): Steps<number> {
  const pairing = new Pairing([])
  const write = (work: (writer: SessionWriter) => void) =>
    arrival.write((stored) => {
      const { ending } = stored
      const writer = new SessionWriter(db, stored, pairing)
      work(writer)
      Object.assign(stored, { ending, ended_at: stored.last_at })
      writer.save()
    })
  let number = 0
  let isRedacted = false
  for (const batch of batchesOf(messagesOf(reading), reading)) {
    write((writer) => {
      for (const { from, at, body } of batch)
        writer.record({ kind: 'message', from, at, number: ++number, channel: 0, payload: body })
    })
    isRedacted ||= batch.some(({ body }) => body.includes(REDACTED))
    yield reading.bytesRead / source.size
  }
  write((writer) => {
    // With no message, this ending leaves no frame of its own. The session keeps the one that it began with.
    writer.end({ reason: 'lost' })
    if (isRedacted)
      db.run(
        "UPDATE sessions SET start = json_set(start, '$.redacted', json('true')) WHERE key = ?",
        arrival.key,
      )
  })
  return number
}

interface ImportOptions {
  name?: string
  /** The store's size limit: a larger file would push everything out, and then itself. */
  largestBytes?: number
}

export function* importFile(db: Database, file: string, options: ImportOptions = {}): Steps<ImportReport> {
  const { name = file, largestBytes = Infinity } = options
  const source = identify(file, name)
  if (source.size > largestBytes)
    throw new UserError(
      `${name} has ${formatBytes(source.size)}, and the store keeps ${formatBytes(largestBytes)}. ` +
        'Raise "retentionMegabytes" in the settings.',
    )
  let reading = new LineFile(file)
  const report = (outcome: ImportReport['outcome'], stored: StoredSession): ImportReport => ({
    outcome,
    session: stored.id,
    name: stored.label ?? stored.name,
    calls: [stored, ...sessionsBehind(db, stored.key)].reduce(
      (sum, each) => sum + each.calls + each.outgoing,
      0,
    ),
    problems: reading.problems,
    problemCount: reading.problemCount,
    remarks: [...reading.remarks],
  })

  let lesser: StoredSession[] = []
  const candidates = copiesOf(db, source.header.session)
  if (candidates.length > 0) {
    const { holding, copies } = yield* survey(db, source, reading, candidates)
    const better = copies.find((copy) => covers(holdingOf(copy), holding))
    if (better) return report('present', better)
    lesser = copies.filter((copy) => covers(holding, holdingOf(copy)))
    reading = new LineFile(file)
  }

  const arrival = new Arrival(db, source.header)
  const remove = (key: number) => {
    const stored = db.get<StoredSession>('SELECT * FROM sessions WHERE key = ? AND NOT hidden', key)
    if (!stored) return
    if (key !== arrival.key) {
      inherit(db, arrival.key, stored)
      const heirs = sessionsBehind(db, arrival.key)
      for (const old of sessionsBehind(db, key)) {
        const heir = heirs.find((each) => provenanceOf(each)?.source === provenanceOf(old)?.source)
        if (!heir) continue
        inherit(db, heir.key, old)
        deleteSession(db, old.id)
      }
    }
    deleteSession(db, stored.id)
  }
  try {
    const frames = yield* (source.isLog ? storeLog : storeRecording)(db, source, reading, arrival)
    arrival.complete(frames, reading.problemCount === 0)
  } catch (error) {
    writePatiently(db, () => remove(arrival.key))
    throw error
  }
  for (const { key } of lesser) writePatiently(db, () => remove(key))
  while (lesser.length > 0 && writePatiently(db, () => purgeSome(db))) yield 1
  return report(lesser.length > 0 ? 'replaced' : 'imported', arrival.stored)
}
