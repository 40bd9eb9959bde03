// Where accepted definitions are kept: one file for each server name, which proxies, the app and commands share.
import { createHash } from 'node:crypto'
import { statSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { objectOr } from '../protocol/message.ts'
import { makeFolder, replaceFile } from '../system/files.ts'
import { readJsonFile } from '../system/json-file.ts'
import type { Accepted } from './accepted.ts'

const FORMAT = 1
const NOTHING: Accepted = { baselines: [], withheld: [] }
const LOCK_ATTEMPTS = 100
const LOCK_PAUSE_MS = 5

const isListOf = (list: unknown, texts: string[], check = (_item: Record<string, unknown>) => true) =>
  Array.isArray(list) &&
  list.map(objectOr).every((item) => texts.every((key) => typeof item[key] === 'string') && check(item))

function parse(content: unknown): Accepted {
  const { format, baselines, withheld } = objectOr(content)
  if (typeof format === 'number' && format > FORMAT)
    throw new UserError(`it was written by a newer Sluice (format ${format}). Upgrade Sluice.`)
  const isValid =
    format === FORMAT &&
    isListOf(baselines, ['source'], ({ tools }) => isListOf(tools, ['name', 'definition'])) &&
    isListOf(withheld, ['source', 'name'])
  if (!isValid) throw new Error('it is not a list of accepted tools')
  return { baselines, withheld } as Accepted
}

/** Gives what releases it. Others hold it for one read and one write. */
function lock(file: string): () => void {
  const { lockSync } = createRequire(import.meta.url)('proper-lockfile') as typeof import('proper-lockfile')
  makeFolder(dirname(file))
  for (let attempt = 1; ; attempt++) {
    try {
      return lockSync(file, { realpath: false, stale: 5000 })
    } catch (error) {
      if (codeOf(error) !== 'ELOCKED' || attempt === LOCK_ATTEMPTS) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_PAUSE_MS)
    }
  }
}

export class AcceptedFile {
  readonly path: string
  readonly #server: string
  #last = { stamp: '', accepted: NOTHING }

  constructor(home: string, server: string) {
    // The hash keeps apart names that a file system would confuse.
    const hash = createHash('sha256').update(server).digest('hex').slice(0, 8)
    this.path = join(home, 'accepted', `${server.replaceAll(/[^\w-]/g, '_').slice(0, 60)}-${hash}.json`)
    this.#server = server
  }

  /** Gives the same object for as long as the file stays the same. */
  read(): Accepted {
    try {
      const stats = statSync(this.path, { throwIfNoEntry: false })
      const stamp = stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : ''
      if (stamp !== this.#last.stamp)
        this.#last = { stamp, accepted: stats ? parse(readJsonFile(this.path)) : NOTHING }
      return this.#last.accepted
    } catch (error) {
      const advice =
        error instanceof UserError ? '' : '. Mend it, or delete it to start again from a first listing.'
      throw new UserError(`Cannot read ${this.path}: ${messageOf(error)}${advice}`)
    }
  }

  /** `change` may run twice. It gives its argument back to leave the file alone. */
  update(change: (accepted: Accepted) => Accepted): Accepted {
    const known = this.read()
    if (change(known) === known) return known
    let release: (() => void) | undefined
    try {
      release = lock(this.path)
      const content = { format: FORMAT, server: this.#server, ...change(this.read()) }
      replaceFile(this.path, JSON.stringify(content, null, 2) + '\n')
    } catch (error) {
      throw error instanceof UserError
        ? error
        : new UserError(`Cannot write ${this.path}: ${messageOf(error)}`)
    } finally {
      release?.()
    }
    return this.read()
  }
}
