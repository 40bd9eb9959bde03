// An HTTP client must get messages only, and one at a time, whatever a stdio server prints.
import { bytesOf, messagesIn } from '../../protocol/envelope.ts'
import { LineFramer, lineEndingOf, MAX_FRAME_BYTES } from '../../protocol/line-framer.ts'
import { readFrame, type Message } from '../../protocol/message.ts'

export interface OutputListener {
  message(message: Message, bytes: Buffer): void
  noise(bytes: Buffer): void
  /** Takes the start of a line that is too long to be kept. */
  oversize(bytes: Buffer): void
}

/** Sorts a server's stdout into messages and noise. */
export class ServerOutput {
  readonly #listener: OutputListener
  readonly #framer = new LineFramer()

  constructor(listener: OutputListener) {
    this.#listener = listener
  }

  push(chunk: Buffer): void {
    for (const line of this.#framer.push(chunk)) this.#read(line)
    const start = this.#framer.pendingBytes > MAX_FRAME_BYTES && this.#framer.flush()
    if (start) this.#listener.oversize(start)
  }

  end(): void {
    const line = this.#framer.flush()
    if (line) this.#read(line)
  }

  #read(line: Buffer): void {
    const bytes = line.subarray(0, line.length - lineEndingOf(line).length)
    const messages = messagesIn(bytes).filter(isDeclared)
    for (const message of messages) this.#listener.message(message, bytesOf(message, bytes))
    if (messages.length > 0) return
    const text = bytes.toString()
    const reading = readFrame(text)
    const glued = reading.kind === 'noise' ? reading.glued : undefined
    if (!glued || !isDeclared(glued)) return this.#listener.noise(line)
    this.#listener.noise(Buffer.from(`${text.replace(glued.text, '')}\n`))
    this.#listener.message(glued, Buffer.from(glued.text))
  }
}

const isDeclared = ({ flags }: Message) => !flags.includes('not-json-rpc')
