// What Sluice remembers about configs, under `clients` in the data folder. It holds secrets, so it is its owner's alone.
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs'
import { basename, join } from 'node:path'
import { z } from 'zod'
import { UserError } from '../../shared/errors.ts'
import { isObject, scalarText, tryParse } from '../../shared/json-text.ts'
import { replaceFile } from '../system/files.ts'
import { digest } from './config.ts'

const FORMAT = 1
const BACKUPS_KEPT = 10

const wrappedEntry = z.object({
  wrappedAt: z.number(),
  /** The entry's value before it was wrapped. */
  original: z.record(z.string(), z.unknown()),
  before: z.string(),
  after: z.string(),
  /** The file was made for this entry, which is the gateway's. */
  madeFile: z.boolean().optional(),
})
const wrappedFile = z.object({
  path: z.string(),
  clients: z.array(z.string()),
  entries: z.record(z.string(), wrappedEntry),
})
const known = z.object({
  places: z.array(z.string()),
  /** For each file, the keys of the entries that are not new. */
  seen: z.record(z.string(), z.array(z.string())),
  /** The places have been searched, so a file that appears in one from now on is new. */
  hasLooked: z.boolean().default(false),
})
export type WrappedFile = z.output<typeof wrappedFile>
export type Known = z.output<typeof known>

/** A file that is missing or damaged counts as none, since an entry can be unwrapped without it. */
function load<T>(file: string, schema: z.ZodType<T>): T | undefined {
  let stored: unknown
  try {
    stored = tryParse(readFileSync(file, 'utf8'))
  } catch {
    return undefined
  }
  if (isObject(stored) && Number(scalarText(stored.format)) > FORMAT)
    throw new UserError(`${file} was written by a newer Sluice. Upgrade this one.`)
  return schema.safeParse(stored).data
}

const save = (file: string, content: object) =>
  replaceFile(file, JSON.stringify({ format: FORMAT, ...content }, null, 2) + '\n')

export class Records {
  readonly #folder: string

  constructor(home: string) {
    this.#folder = join(home, 'clients')
  }

  known(): Known {
    return load(join(this.#folder, 'known.json'), known) ?? { places: [], seen: {}, hasLooked: false }
  }

  updateKnown(change: (known: Known) => void): void {
    const current = this.known()
    const before = JSON.stringify(current)
    change(current)
    if (JSON.stringify(current) !== before) save(join(this.#folder, 'known.json'), current)
  }

  wrapped(path: string): WrappedFile | undefined {
    return load(this.#fileFor(path), wrappedFile)
  }

  allWrapped(): WrappedFile[] {
    const folder = join(this.#folder, 'wrapped')
    const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.json')) : []
    return names.flatMap((name) => load(join(folder, name), wrappedFile) ?? [])
  }

  saveWrapped(record: WrappedFile): void {
    if (Object.keys(record.entries).length > 0) save(this.#fileFor(record.path), record)
    else rmSync(this.#fileFor(record.path), { force: true })
  }

  /** Gives the copy's path. The oldest copy, from before Sluice changed anything, is always kept. */
  backUp(path: string, bytes: Buffer): string {
    const folder = join(this.#folder, 'backups', digest(path))
    const fileAt = (time: number) =>
      join(folder, `${new Date(time).toISOString().replaceAll(':', '-')}-${basename(path)}`)
    let time = Date.now()
    while (existsSync(fileAt(time))) time++
    const file = fileAt(time)
    replaceFile(file, bytes)
    for (const name of readdirSync(folder)
      .toSorted()
      .slice(1, 1 - BACKUPS_KEPT))
      rmSync(join(folder, name), { force: true })
    return file
  }

  #fileFor(path: string): string {
    return join(this.#folder, 'wrapped', `${digest(path)}.json`)
  }
}
