// The real server behind one connection to a mock, which is reached only once something misses.
import type { Socket } from 'node:net'
import { errorIn } from '../../../shared/outgoing/labels.ts'
import type { Line } from '../tap.ts'
import { Pairing } from './pairing.ts'
import { Reader, SpeaksTls, type Frame } from './reader.ts'
import type { Session } from './session.ts'
import { DROPPED, serverWantsTls } from './troubles.ts'
import { keyword, verbOf, type Command } from './values.ts'
import { encoded } from './writer.ts'

const SETTING = /^(?:READONLY|READWRITE|CLIENT (?:SETNAME|TRACKING|NO-EVICT|NO-TOUCH))$/

export interface Sent {
  command: Command
  raw: Buffer[]
}

interface Connection {
  socket: Socket
  pairing: Pairing
  /** Rejects what waits for an answer. */
  waiting: Set<(error: Error) => void>
  /** The login and the settings that it has been given. */
  told: WeakSet<Command>
}

export const sentAs = (command: Command): Sent => ({ command, raw: [encoded(command, 2)] })

export class Real {
  readonly #line: Line
  readonly #pushed: (frame: Frame) => void
  /** Only ever in memory. */
  #login?: Command
  readonly #settings = new Map<string, Command>()
  #connection?: Connection
  #isWatching = false

  constructor(line: Line, pushed: (frame: Frame) => void) {
    this.#line = line
    this.#pushed = pushed
    line.client.once('close', () => this.close())
  }

  close(): void {
    this.#connection?.socket.destroy()
    this.#connection = undefined
  }

  /** Hears of a command that the mock answered, which may matter to a later miss. */
  note(command: Command): void {
    const verb = verbOf(command)
    const at = verb === 'HELLO' ? command.map(keyword).indexOf('AUTH') : -1
    const connection = this.#connection
    if (verb === 'AUTH') this.#login = command
    else if (at > 0) this.#login = command.slice(at, at + 3)
    else if (SETTING.test(verb)) this.#settings.set(verb.replace('READWRITE', 'READONLY'), command)
    else if (verb === 'RESET') {
      this.close()
      this.#login = undefined
      this.#settings.clear()
    } else if (verb.endsWith('UNSUBSCRIBE') && connection?.pairing.session.isSubscriber)
      this.#send(connection, sentAs(command)).catch(() => {})
    else if (connection && this.#isWatching && /^(?:EXEC|DISCARD|UNWATCH)$/.test(verb)) {
      this.#isWatching = false
      this.#send(connection, sentAs(['UNWATCH'])).catch(() => {})
    }
  }

  /** Gives the answer to the last of them, or the server's refusal to be set up as the client's session is. */
  async ask(commands: Sent[], { version, database }: Session): Promise<Frame | undefined> {
    const connection = (this.#connection ??= await this.#open())
    const { told, pairing } = connection
    const needed = [
      this.#login,
      pairing.session.version === version ? undefined : ['HELLO', String(version)],
      pairing.session.database === database ? undefined : ['SELECT', String(database)],
    ]
    for (const command of [...needed, ...this.#settings.values()]) {
      if (!command || told.has(command)) continue
      const frame = await this.#send(connection, sentAs(command))
      if (errorIn(frame?.value) !== undefined && needed.includes(command)) return frame
      told.add(command)
    }
    this.#isWatching ||= commands.some(({ command }) => verbOf(command) === 'WATCH')
    return (await Promise.all(commands.map((each) => this.#send(connection, each)))).at(-1)
  }

  #send({ socket, pairing, waiting }: Connection, { command, raw }: Sent): Promise<Frame | undefined> {
    return new Promise((resolve, reject) => {
      if (socket.destroyed) return reject(new Error(DROPPED))
      waiting.add(reject)
      pairing.send({
        command,
        answered(frame) {
          waiting.delete(reject)
          resolve(frame)
        },
      })
      for (const bytes of raw) socket.write(bytes)
    })
  }

  async #open(): Promise<Connection> {
    const { client } = this.#line
    const socket = await this.#line.connect()
    const connection: Connection = { socket, pairing: new Pairing(), waiting: new Set(), told: new WeakSet() }
    const reader = new Reader('replies', { keepsBytes: true })
    let failure = serverWantsTls(this.#line)
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const frame of reader.read(chunk)) {
          failure = DROPPED
          if (connection.pairing.receive(frame)) this.#pushed(frame)
        }
      } catch (error) {
        if (!(error instanceof SpeaksTls)) failure = `${this.#line.target} does not speak Redis's protocol.`
        socket.destroy()
      }
    })
    socket.once('close', () => {
      for (const reject of connection.waiting) reject(new Error(failure))
      if (this.#connection !== connection) return
      this.#connection = undefined
      // A subscriber would wait in vain.
      if (connection.pairing.session.isSubscriber) client.end()
    })
    if (client.destroyed) socket.destroy()
    return connection
  }
}
