// Writes a session to a file, a page of frames at a time.
import {
  closeSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import type { ExportFormat, ExportOptions, ExportReport } from '../../shared/share.ts'
import { readFrame } from '../protocol/message.ts'
import type { Database } from '../store/database.ts'
import { FILE_MODE } from '../system/home.ts'
import { harOf } from './har.ts'
import { otlpOf } from './otlp.ts'
import { recordingOf } from './recording-writer.ts'
import { Selection, type Format } from './selection.ts'
import type { Steps } from './steps.ts'
import { TraceWriter } from './trace.ts'

const STEP_CHARACTERS = 256_000
/** The share of the time that goes to learning the secrets. */
const LEARNING = 0.2
const CAUSES: Record<string, string> = {
  ENOENT: 'its folder does not exist',
  EACCES: 'permission was denied',
  ENOSPC: 'the disk is full',
}

/** Each request with the answer that its sender got. Outgoing calls are no part of the conversation. */
function* traceOf(selection: Selection): Generator<string> {
  const writer = new TraceWriter()
  for (const happening of selection.happenings()) {
    if ('exchange' in happening) continue
    const { frame, call } = happening
    if (frame.kind === 'outgoing') selection.leftOut++
    if (!call || frame.from === 'stderr' || (frame.kind !== 'request' && frame.kind !== 'response')) continue
    const next = `SELECT kind FROM frames WHERE call = ? AND call != id AND id > ? AND kind IN ('request', 'response')
      ORDER BY id LIMIT 1`
    const isReplaced =
      frame.kind === 'response' &&
      selection.db.get<{ kind: string }>(next, call.id, frame.id)?.kind === 'response'
    const message = isReplaced ? undefined : readFrame(selection.textOf(frame, call))
    if (message && 'id' in message)
      yield writer.line(message, frame.from, frame.at, selection.redactor.text('a method', call.method))
  }
}

const FORMATS: Record<ExportFormat, Format> = {
  sluice: recordingOf,
  har: harOf,
  otlp: otlpOf,
  trace: traceOf,
}

const progressOf = (parts: Selection[]) => parts.reduce((sum, { done }) => sum + done, 0) / parts.length

/** `secrets` are removed wherever they appear, as the session's own are. */
type Order = ExportOptions & { secrets?: string[] }

/** Needs `db` to itself, since it holds one snapshot while a live session goes on. */
export function* exportTo(db: Database, options: Order, write: (text: string) => void): Steps<ExportReport> {
  db.run('BEGIN')
  try {
    const selection = new Selection(db, options)
    const { redactor, parts } = selection
    for (const secret of options.secrets ?? []) redactor.known.add(secret)
    const learning = options.reveal ? 0 : LEARNING
    // A script passes one server's secret on to another, and to its client.
    const sources = options.reveal ? [] : [selection, ...selection.behind()]
    for (const source of sources)
      for (const frames of source.pages()) {
        for (const frame of frames) redactor.known.learnFrame(frame)
        yield progressOf(sources) * learning
      }
    for (const part of parts) part.done = 0
    let bytes = 0
    let pending = ''
    const flush = () => {
      write(pending)
      bytes += Buffer.byteLength(pending)
      pending = ''
    }
    for (const text of FORMATS[options.format](selection)) {
      if ((pending += text).length < STEP_CHARACTERS) continue
      flush()
      yield learning + progressOf(parts) * (1 - learning)
    }
    flush()
    const calls = parts.reduce((sum, part) => sum + part.calls - part.leftOut, 0)
    return { calls, bytes, removed: redactor.removed, removals: redactor.removals }
  } finally {
    db.run('COMMIT')
  }
}

/** The file is for its owner alone, and appears whole or not at all. */
export function* exportFile(db: Database, options: Order, file: string): Steps<ExportReport> {
  let draft: string | undefined
  try {
    const existing = statSync(file, { throwIfNoEntry: false })
    if (existing && !existing.isFile())
      throw new UserError(
        `Cannot write ${file}: it is ${existing.isDirectory() ? 'a folder' : 'not a regular file'}.`,
      )
    const target = existing ? realpathSync(file) : file
    const name = `${target}.${process.pid}-${Math.random().toString(36).slice(2)}.tmp`
    const descriptor = openSync(name, 'wx', FILE_MODE)
    draft = name
    let report: ExportReport
    try {
      report = yield* exportTo(db, options, (text) => writeFileSync(descriptor, text))
      fsyncSync(descriptor)
    } finally {
      closeSync(descriptor)
    }
    renameSync(draft, target)
    return report
  } catch (error) {
    if (error instanceof UserError || !/^E[A-Z]+$/.test(codeOf(error))) throw error
    throw new UserError(`Cannot write ${file}: ${CAUSES[codeOf(error)] ?? messageOf(error)}.`)
  } finally {
    if (draft) rmSync(draft, { force: true })
  }
}
