// A file that is given in place of a session may be a catalogue from `scan`, or a recording, which is never read whole.
import { closeSync, openSync, readSync, statSync } from 'node:fs'
import { CATALOGUE_START } from '../../shared/catalogue.ts'
import { LARGEST_CATALOGUE } from '../../shared/diff/api.ts'
import { UserError } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import { decodeText, readTextFile } from '../system/files.ts'

function startOf(file: string): string {
  const [descriptor, start] = [openSync(file, 'r'), Buffer.alloc(200)]
  try {
    readSync(descriptor, start)
    return decodeText(start, { fatal: false })
  } finally {
    closeSync(descriptor)
  }
}

/** Empty if it cannot be a catalogue. */
export function catalogueTextOf(given: string): string {
  const stats = statSync(given, { throwIfNoEntry: false })
  if (!stats?.isFile()) return ''
  if (stats.size <= LARGEST_CATALOGUE) return readTextFile(given, { fatal: false })
  if (!CATALOGUE_START.test(startOf(given))) return ''
  throw new UserError(
    `${given} is too large: a catalogue may have ${formatBytes(LARGEST_CATALOGUE)} at most.`,
  )
}
