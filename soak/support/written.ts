// What a file holds, however it is wrapped.
import { readFileSync, statSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { pathsUnder } from '../../e2e/support/files.ts'
import { inspect } from './audit.ts'

const GZIP = Buffer.from([0x1f, 0x8b, 0x08])

function* unzipped(bytes) {
  for (let at = bytes.indexOf(GZIP); at >= 0; at = bytes.indexOf(GZIP, at + 1))
    try {
      yield gunzipSync(bytes.subarray(at), { finishFlush: 2 })
    } catch {
      // Those three bytes were chance.
    }
}

/** The bytes as text, followed by all that gzip or Base64 hides in them. */
export function unwrapped(bytes, depth = 3) {
  const text = bytes.toString('latin1')
  if (depth === 0) return text
  // A run may begin with a few characters of something else.
  const decoded = (text.match(/[\w+/-]{16,}/g) ?? []).flatMap((run) =>
    [0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64')),
  )
  return [text, ...[...unzipped(bytes), ...decoded].map((inner) => unwrapped(inner, depth - 1))].join('\n')
}

/** A long value is spread over pages, where a search of the file would miss it. */
function cellsOf(file) {
  const cells = inspect(file, (db) =>
    db
      .prepare("SELECT name FROM sqlite_master WHERE type = 'table' AND sql NOT LIKE '%VIRTUAL%'")
      .pluck()
      .all()
      .flatMap((name) => db.prepare(`SELECT * FROM "${name}"`).raw().all().flat()),
  )
  return cells.flatMap((cell) => [
    Buffer.from(typeof cell === 'number' ? '' : (cell ?? '')),
    Buffer.from('\n'),
  ])
}

/** Each file under a folder. One that goes meanwhile, as a journal's segment does, is left out. */
export const filesUnder = (folder) =>
  pathsUnder(folder).flatMap((path) => {
    try {
      const stats = statSync(path)
      const parts = stats.isFile() ? [readFileSync(path), ...(path.endsWith('.db') ? cellsOf(path) : [])] : []
      return { path, mode: stats.mode, text: unwrapped(Buffer.concat(parts)) }
    } catch (error) {
      if (error.code !== 'ENOENT') throw error
      return []
    }
  })
