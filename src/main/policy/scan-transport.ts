// The SDK client's way to a server. Sluice's own transports stop all that a command started, and know every kind
// of remote server, proxy and sign-in. No policy applies on this path, so a scan sees hidden tools too.
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client'
import { plural } from '../../shared/format.ts'
import { tryParse } from '../../shared/json-text.ts'
import { LineFramer, MAX_FRAME_BYTES, NEWLINE } from '../protocol/line-framer.ts'
import { objectOr } from '../protocol/message.ts'
import { Bridge } from '../proxy/bridge/bridge.ts'
import { startRecording } from '../proxy/context.ts'
import type { Upstream } from '../proxy/http/upstream.ts'
import { lastLines, withStderr } from '../proxy/last-words.ts'
import { Relay } from '../proxy/relay.ts'
import { ServerProcess } from '../proxy/server-process.ts'
import { factsOf, type ProcessEnding, type ServerCommand } from '../proxy/spawn.ts'
import { createLog } from '../system/log.ts'

interface Recording {
  home: string
  name: string
}

/** The scan of a command is recorded only if it names a data folder. */
export type ScanTarget = (ServerCommand & { recording?: Recording }) | ({ upstream: Upstream } & Recording)

interface Connection {
  send(json: string): void
  close(): Promise<void>
}

const STDERR_LINES = 5
/** A server that floods its output would otherwise fill a recording for as long as the scan may take. */
const MOST_LINES = 50_000
/** After a reply that cannot be read, how long a readable one may still follow: the first may be a log's copy. */
const UNREADABLE_MS = 1000
const UNREAD_KEPT = 1_000_000
const log = createLog('error', (line) => process.stderr.write(line))

export class ScanTransport implements Transport {
  onmessage: Transport['onmessage']
  onclose: Transport['onclose']
  /** Why the server is gone, if it went by itself. */
  failure: string | undefined
  readonly #target: ScanTarget
  #connection: Connection | undefined
  #closing: Promise<void> | undefined
  #stderr = ''
  /** The request that waits, and the server's output since it was sent. */
  #awaited: { id: unknown; method: string; output: string } | undefined
  #givingUp: NodeJS.Timeout | undefined

  constructor(target: ScanTarget) {
    this.#target = target
  }

  get lastWords(): string[] {
    return lastLines(this.#stderr, STDERR_LINES)
  }

  async start(): Promise<void> {
    this.#connection = 'command' in this.#target ? this.#run(this.#target) : this.#reach(this.#target)
  }

  async send(message: JSONRPCMessage): Promise<void> {
    if ('method' in message && 'id' in message)
      this.#awaited = { id: message.id, method: message.method, output: '' }
    if (!this.#closing) this.#connection?.send(JSON.stringify(message))
  }

  /** Resolves when nothing of the server is left. */
  close(): Promise<void> {
    clearTimeout(this.#givingUp)
    return (this.#closing ??= Promise.resolve(this.#connection?.close()).then(() => this.onclose?.()))
  }

  #receive(bytes: Buffer): void {
    for (const message of [tryParse(bytes.toString().trim())].flat()) {
      const { jsonrpc, id, method } = objectOr(message)
      if (jsonrpc !== '2.0') continue
      if (method === undefined && id === this.#awaited?.id) this.#awaited = undefined
      this.onmessage?.(message as JSONRPCMessage)
    }
  }

  /** Once the server has replied in a way that no client can read, waiting longer tells nothing more. */
  #watchForUnreadable(chunk: Buffer): void {
    clearTimeout(this.#givingUp)
    const awaited = this.#awaited
    if (!awaited || this.#closing || awaited.output.length > UNREAD_KEPT) return
    awaited.output += chunk.toString()
    this.#givingUp = setTimeout(() => {
      if (awaited === this.#awaited && holdsReply(awaited.output, awaited.id))
        this.#fail(`The server replied to ${awaited.method}, but not as one line of JSON.`)
    }, UNREADABLE_MS)
  }

  #fail(cause: string): void {
    if (!this.#closing) this.failure = cause
    void this.close()
  }

  #run({ recording, ...command }: Extract<ScanTarget, ServerCommand>): Connection {
    const recorder =
      recording &&
      startRecording({ ...recording, redact: false, log }, { ...factsOf(command), transport: 'stdio' })
    const framer = new LineFramer()
    let lines = 0
    const record = (from: 'server' | 'stderr', chunk: Buffer) => {
      if (!recorder || lines > MOST_LINES) return
      recorder.chunk(from, chunk)
      for (const byte of chunk) if (byte === NEWLINE) lines++
      if (lines > MOST_LINES)
        this.#fail(`The server wrote over ${plural(MOST_LINES, 'line')}, and was stopped.`)
    }
    let resolve = () => {}
    const ended = new Promise<void>((done) => (resolve = done))
    const server = new ServerProcess(command, {
      stdout: (chunk) => {
        record('server', chunk)
        for (const line of framer.push(chunk)) this.#receive(line)
        this.#watchForUnreadable(chunk)
        if (framer.pendingBytes > MAX_FRAME_BYTES && framer.flush())
          this.#fail('The server wrote a line without end.')
      },
      stderr: (chunk) => {
        record('stderr', chunk)
        this.#stderr = withStderr(this.#stderr, chunk)
      },
      stdoutEnded() {},
      drained() {},
      ended: (ending) => {
        recorder?.end(ending)
        this.#fail(causeOf(ending))
        resolve()
      },
    })
    return {
      send(json) {
        const line = Buffer.from(`${json}\n`)
        recorder?.chunk('client', line)
        server.write(line)
      },
      close() {
        // Nothing that it could still say is wanted.
        server.stop()
        if (!server.hasExited) server.signal('SIGTERM')
        return ended
      },
    }
  }

  #reach({ upstream, home, name }: Exclude<ScanTarget, ServerCommand>): Connection {
    const recorder = startRecording(
      { home, name, redact: false, log },
      { transport: 'http', upstream: upstream.url.href },
    )
    const relay = new Relay(recorder, [], {
      client: ({ bytes }) => this.#receive(bytes),
      server: (frame) => bridge.send(frame),
      stderr() {},
    })
    const bridge: Bridge = new Bridge(upstream, { recorder, relay }, log)
    return {
      send: (json) => relay.message({ from: 'client', bytes: Buffer.from(json) }),
      async close() {
        bridge.abandon()
        await bridge.link.close()
        recorder.end({ reason: 'closed', message: 'The scan is over.' })
      },
    }
  }
}

const OBJECT_START = /\{\s*"(?:jsonrpc|id|result|error)"/g
const REPLIES_TRIED = 8

/** Whether the last object in a text is a whole reply, however it is framed. */
function holdsReply(output: string, id: unknown): boolean {
  const end = output.lastIndexOf('}') + 1
  return [...output.matchAll(OBJECT_START)].slice(0, REPLIES_TRIED).some(({ index }) => {
    const reply = objectOr(tryParse(output.slice(index, end)))
    return reply.id === id && ('result' in reply || 'error' in reply)
  })
}

const causeOf = (ending: ProcessEnding) =>
  ending.reason === 'spawn-failed'
    ? ending.message
    : `The server ${ending.signal ? `was ended by ${ending.signal}` : `exited with code ${ending.exitCode}`} before the scan was done.`
