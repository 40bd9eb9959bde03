// What a proxy under a policy did, a JSON line at a time, for `sluice status` and for log shippers.
import { randomBytes } from 'node:crypto'
import { closeSync, existsSync, openSync, readdirSync, rmSync, statSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { believedTime } from '../system/believed-time.ts'
import { makeFolder } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'
import { eventsFolder } from './files.ts'

const KEPT_MS = 7 * 86_400_000

export function eventFiles(home: string): string[] {
  const folder = eventsFolder(home)
  const names = existsSync(folder) ? readdirSync(folder) : []
  return names.filter((name) => name.endsWith('.jsonl')).map((name) => join(folder, name))
}

/** Deletes the files last written over a week ago. Never throws. */
export function pruneEvents(home: string): void {
  try {
    const now = believedTime(home)
    for (const file of eventFiles(home)) {
      const found = statSync(file, { throwIfNoEntry: false })
      if (found?.isFile() && now - found.mtimeMs > KEPT_MS) rmSync(file, { force: true })
    }
  } catch {
    // The next start tries again.
  }
}

export class EventLog {
  readonly instance = randomBytes(4).toString('hex')
  readonly #folder: string
  #descriptor: number | undefined

  constructor(home: string) {
    this.#folder = eventsFolder(home)
    pruneEvents(home)
  }

  /** Never throws. */
  write(type: string, fields: object): void {
    try {
      const event = { type, ts: new Date().toISOString(), instance: this.instance, ...fields }
      const descriptor = (this.#descriptor ??= this.#open())
      writeSync(descriptor, JSON.stringify(event) + '\n')
      // The file stays open only for calls. So a shutdown leaves nothing behind, and a file that was deleted
      // comes back after the next heartbeat.
      if (type === 'tool_call' || type === 'spend') return
      this.#descriptor = undefined
      closeSync(descriptor)
    } catch {
      // Trouble with the data folder must not stop traffic.
    }
  }

  #open(): number {
    makeFolder(this.#folder)
    return openSync(join(this.#folder, `${this.instance}.jsonl`), 'a', FILE_MODE)
  }
}
