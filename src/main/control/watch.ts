// `--watch PATH`. Each folder is watched by itself: recursive watching is missing on some systems, and would walk
// node_modules on others. A file is watched through its folder, since editors save by replacing it.
import { existsSync, readdirSync, realpathSync, statSync, watch, type FSWatcher } from 'node:fs'
import { basename, dirname, join, relative, resolve } from 'node:path'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import type { LiveSession } from '../proxy/context.ts'
import type { Log } from '../system/log.ts'
import { Supervisor } from './supervisor.ts'

const DEBOUNCE_MS = 200
/** With editors' swap and backup files, and what running a server writes beside its source. */
const IGNORED = /^(?:node_modules|\.git|__pycache__|\.venv|\.DS_Store|4913|\.#.*|#.*#|.*~|\..*\.sw[a-px])$/

export class FileWatch {
  readonly #roots: string[]
  readonly #skipped: string
  readonly #log: Log
  readonly #onChange: (path: string) => void
  #watchers: FSWatcher[] = []
  #timer: NodeJS.Timeout | undefined
  #hasWarned = false

  /** `skipped` is the data folder, where every restart writes. */
  constructor(paths: string[], skipped: string, log: Log, onChange: (path: string) => void) {
    this.#roots = paths.map((path) => {
      if (!existsSync(path))
        throw new UserError(`--watch names ${resolve(path)}, which does not exist.`, 'usage')
      return realpathSync(path)
    })
    this.#skipped = skipped
    this.#log = log
    this.#onChange = onChange
    this.#scan()
  }

  close(): void {
    clearTimeout(this.#timer)
    for (const watcher of this.#watchers.splice(0)) watcher.close()
  }

  /** Runs after each change, since a build may have replaced whole folders. */
  #scan(): void {
    const before = this.#watchers.splice(0)
    const skipped = existsSync(this.#skipped) ? realpathSync(this.#skipped) : this.#skipped
    const walk = (folder: string) => {
      const isWanted = (name: string) => !IGNORED.test(name) && join(folder, name) !== skipped
      this.#watch(folder, isWanted)
      for (const entry of this.#attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [])
        if (entry.isDirectory() && isWanted(entry.name)) walk(join(folder, entry.name))
    }
    for (const root of this.#roots) {
      let highest = root
      while (!existsSync(dirname(highest)) && dirname(highest) !== highest) highest = dirname(highest)
      const isFolder = this.#attempt(() => statSync(root).isDirectory())
      // Windows reports a change of a folder for whatever happens within it, ignored or not.
      this.#watch(
        dirname(highest),
        (name, event) => name === basename(highest) && (!isFolder || event === 'rename'),
      )
      if (isFolder) walk(root)
    }
    for (const watcher of before) watcher.close()
  }

  #watch(folder: string, isWanted: (name: string, event: string) => boolean): void {
    this.#attempt(() => {
      const watcher = watch(folder, { persistent: false }, (event, name) => {
        if (name !== null && !isWanted(name, event)) return
        clearTimeout(this.#timer)
        this.#timer = setTimeout(() => {
          this.#scan()
          this.#onChange(join(folder, name ?? ''))
        }, DEBOUNCE_MS).unref()
      })
      this.#watchers.push(watcher.on('error', () => {}))
    })
  }

  #attempt<Result>(work: () => Result): Result | undefined {
    try {
      return work()
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || this.#hasWarned) return undefined
      this.#hasWarned = true
      this.#log.warn(`some changes will go unnoticed: ${messageOf(error)}`)
      return undefined
    }
  }
}

/** Throws if a path is missing. Gives what takes the wrapper's session. */
export function restartOnChange(paths: string[], home: string, log: Log): (session: LiveSession) => void {
  let supervisor: Supervisor | undefined
  const files = new FileWatch(paths, home, log, (path) => {
    const reason = `${relative('.', path) || path} changed`
    supervisor?.restart(reason).then(
      () => log.info(`restarted the server, because ${reason}`),
      (error: unknown) => log.warn(messageOf(error)),
    )
  })
  return (session) => {
    if (session.slot) supervisor = new Supervisor(session, session.slot, true)
    void session.relay.closed.then(() => files.close())
  }
}
