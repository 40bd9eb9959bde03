// One process's control socket. This part is on every proxy's start-up path, so all it does is listen. What answers
// is loaded with the first connection.
import {
  chmodSync,
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { createServer, type Server, type Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf } from '../../shared/errors.ts'
import type { Controller, LiveSession } from '../proxy/context.ts'
import { makeFolder } from '../system/files.ts'
import { FILE_MODE } from '../system/home.ts'
import { ownIdentity } from '../system/liveness.ts'
import type { Log } from '../system/log.ts'
import { CONTROL_FORMAT, controlFolder, entryFile, remove, SPARE_PREFIX, sweep, type Entry } from './entry.ts'

/** macOS allows 103 bytes, and Node cuts a longer path short without a word. */
const LONGEST_ADDRESS = 100
const SWEEP_AFTER_MS = 2000

/** Loading node:crypto would cost the wrapper more than all the rest of this. */
async function randomHex(bytes: number): Promise<string> {
  if (process.platform === 'win32') return (await import('node:crypto')).randomBytes(bytes).toString('hex')
  const [random, source] = [Buffer.alloc(bytes), openSync('/dev/urandom', 'r')]
  readSync(source, random)
  closeSync(source)
  return random.toString('hex')
}

export class Control implements Controller {
  readonly #home: string
  readonly #log: Log
  readonly #sessions = new Map<string, LiveSession>()
  #listening: Promise<Entry> | undefined
  #server: Server | undefined
  #socketFile: string | undefined
  #spareFolder: string | undefined
  #isClosed = false
  /** Sees each session as it begins, before any traffic. */
  onSession: (session: LiveSession) => void = () => {}

  constructor(home: string, log: Log) {
    this.#home = home
    this.#log = log
  }

  attach(session: LiveSession): void {
    const { id } = session.recorder
    this.#sessions.set(id, session)
    this.onSession(session)
    void session.relay.closed.then(() => this.#detach(id))
    session.recorder.onReopen = () => this.#restore(id)
    this.#restore(id)
  }

  close(): void {
    this.#isClosed = true
    for (const id of this.#sessions.keys()) this.#detach(id)
    this.#server?.close()
    if (this.#spareFolder) remove(() => rmSync(this.#spareFolder ?? '', { recursive: true }))
  }

  /** Makes a session reachable, also after the data folder could not be written or was deleted. */
  #restore(id: string): void {
    const isDeleted = this.#socketFile !== undefined && !existsSync(this.#socketFile)
    if (isDeleted) {
      this.#server?.close()
      this.#listening = this.#socketFile = undefined
    }
    for (const each of isDeleted ? this.#sessions.keys() : [id]) this.#publish(each)
  }

  #publish(id: string): void {
    this.#listening ??= this.#listen().catch((error: unknown) => {
      this.#listening = undefined
      this.#server?.close()
      throw error
    })
    void this.#listening
      .then((entry) => {
        if (!this.#sessions.has(id)) return
        const file = entryFile(this.#home, id)
        makeFolder(controlFolder(this.#home))
        writeFileSync(`${file}.new`, JSON.stringify(entry), { mode: FILE_MODE })
        renameSync(`${file}.new`, file)
      })
      .catch((error: unknown) => {
        this.#log.debug(
          `the app cannot reach this session, which is otherwise unaffected: ${messageOf(error)}`,
        )
      })
  }

  #detach(id: string): void {
    if (this.#sessions.delete(id)) remove(() => rmSync(entryFile(this.#home, id)))
  }

  async #listen(): Promise<Entry> {
    const random = await randomHex(30)
    if (this.#isClosed) throw new Error('it has ended')
    makeFolder(controlFolder(this.#home))
    const [address, token] = [this.#address(random.slice(0, 12)), random.slice(12)]
    const server = (this.#server = createServer((socket) => this.#accept(socket, token)).unref())
    await new Promise<void>((resolve, reject) =>
      server.on('error', reject).listen({ path: address }, resolve),
    )
    if (process.platform !== 'win32') {
      chmodSync(address, FILE_MODE)
      this.#socketFile = address
    }
    setTimeout(() => void sweep(this.#home), SWEEP_AFTER_MS).unref()
    return { format: CONTROL_FORMAT, address, token, owner: ownIdentity() }
  }

  #address(name: string): string {
    if (process.platform === 'win32') return `\\\\.\\pipe\\sluice-${name}`
    const fits = (path: string) => Buffer.byteLength(path) <= LONGEST_ADDRESS
    const file = `${name}.sock`
    const usual = join(controlFolder(this.#home), file)
    if (fits(usual)) return usual
    const parent = fits(join(tmpdir(), `${SPARE_PREFIX}XXXXXX`, file)) ? tmpdir() : '/tmp'
    return join((this.#spareFolder ??= mkdtempSync(join(parent, SPARE_PREFIX))), file)
  }

  #accept(socket: Socket, token: string): void {
    socket.unref().on('error', () => {})
    import('./answering.ts').then(
      ({ answer }) => answer(socket, token, this.#sessions),
      // An upgrade has replaced the files of this running version.
      () => {
        const message =
          'Sluice has been upgraded since this session began. Restart the server from its client.'
        socket.end(JSON.stringify({ type: 'error', code: 'unavailable', message }) + '\n')
      },
    )
  }
}
