// A mock in the place of a child process, so that a front made for commands can serve it.
import { LineFramer } from '../protocol/line-framer.ts'
import { asLine } from '../protocol/edit.ts'
import type { RunningServer, ServerListener } from '../proxy/server-process.ts'
import { Conversation } from './conversation.ts'
import type { RealServer, ToClient } from './real-server.ts'
import type { StandIn } from './stand-in.ts'

export type Fallback = (client: ToClient) => RealServer

/** Takes a client's bytes, and gives `write` whole lines. */
export function converse(standIn: StandIn, write: (line: Buffer) => void, fallback: Fallback | undefined) {
  const framer = new LineFramer()
  const conversation = new Conversation(standIn, (message) => write(asLine(Buffer.from(message))), fallback)
  return {
    push(chunk: Buffer): void {
      for (const line of framer.push(chunk)) conversation.receive(line)
    },
    finish(): Promise<void> {
      const last = framer.flush()
      if (last) conversation.receive(last)
      return conversation.finish()
    },
    close: () => conversation.close(),
  }
}

export function startInProcess(
  standIn: StandIn,
  listener: ServerListener,
  fallback?: Fallback,
): RunningServer {
  // The front does not expect output while it is still writing.
  const talk = converse(standIn, (line) => queueMicrotask(() => listener.stdout(line)), fallback)
  let stopping: Promise<void> | undefined
  return {
    write(bytes) {
      if (!stopping) talk.push(bytes)
      return true
    },
    pause() {},
    resume() {},
    stop() {
      stopping ??= talk
        .close()
        .then(() => listener.ended({ reason: 'exited', exitCode: 0, signal: null, stoppedBy: 'eof' }))
    },
  }
}
