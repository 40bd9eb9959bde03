// A new copy of a server behind a relay of its own, so that policy applies and all is recorded.
import type { JournalEvent } from '../journal/record.ts'
import type { SessionFacts } from '../journal/recorder.ts'
import { withoutTexts } from '../journal/redact.ts'
import { asLine } from '../protocol/edit.ts'
import { Bridge } from './bridge/bridge.ts'
import { startSession, type ProxyContext, type Session } from './context.ts'
import { Upstream } from './http/upstream.ts'
import { lastWords, withStderr } from './last-words.ts'
import { ServerProcess } from './server-process.ts'
import { factsOf, type ProcessEnding, type ServerCommand } from './spawn.ts'
import type { Frame, Stage } from './stage.ts'

export type Target = ServerCommand | Upstream

export interface CopyListener {
  /** A frame has passed the stages on its way to the server. */
  delivered(frame: Frame): void
  /** The server's frame, before any stage. */
  answered?(frame: Frame): void
  /** What a client would get. */
  received(frame: Frame): void
  /** What a stage or the bridge puts on record. */
  recorded?(event: JournalEvent): void
  /** The server had forgotten the session, and a new one has begun. */
  renewed?(): void
  /** The server is gone. */
  lost(cause: string): void
}

export interface Copy {
  session: string
  /** Whether the server can tell this client's messages from another's. */
  isRemembered(): boolean
  /** `about` is recorded right after the message, before anything can answer it. */
  send: (message: string, about?: JournalEvent) => void
  close(): Promise<void>
}

export interface CopyOptions {
  context: ProxyContext
  target: Target
  /** Goes before what the target itself would put on record. */
  facts: Partial<SessionFacts>
  /** Texts that must not be recorded. */
  hidden: string[]
  /** How a remote server's session is said to have ended. */
  farewell: string
}

/** A server gets this long to exit at the end of its input. */
const EXIT_MS = 500

/** A server has a process group of its own, and would outlive a sudden end of ours. */
const running = new Set<ServerProcess>()
const killAll = () => running.forEach((server) => server.signal('SIGKILL'))

function causeOf(ending: ProcessEnding, stderr: string): string {
  if (ending.reason === 'spawn-failed') return ending.message
  const how = ending.signal ? `was ended by ${ending.signal}` : `exited with code ${ending.exitCode}`
  return `The server ${how}.${lastWords(stderr)}`
}

function begin(
  { context, facts, hidden }: CopyOptions,
  own: Parameters<typeof startSession>[1],
  listener: CopyListener,
  toServer: (frame: Frame) => void,
): Session & Pick<Copy, 'send'> {
  let due: JournalEvent | undefined
  const tap: Stage = {
    watches: (from) => from === 'server' || due !== undefined,
    handle(event, emit) {
      if (event.type !== 'frame') return
      if (event.frame.from === 'server') listener.answered?.(event.frame)
      else if (due) emit({ type: 'record', event: due })
      due = undefined
      emit({ type: 'forward', frame: event.frame })
    },
  }
  const guard: ProxyContext['guard'] = {
    policyFile: context.guard.policyFile,
    hasPolicy: () => context.guard.hasPolicy(),
    addStages(stages, session) {
      stages.push(tap)
      context.guard.addStages(stages, session)
    },
  }
  const session = startSession(
    { ...context, guard },
    { ...own, ...facts },
    {
      client: (frame) => listener.received(frame),
      server(frame) {
        listener.delivered(frame)
        toServer(frame)
      },
    },
  )
  session.recorder.hidden = hidden
  session.recorder.onEvent = (event) => listener.recorded?.(event)
  return {
    ...session,
    send(message, about) {
      due = about
      session.relay.receive('client', asLine(Buffer.from(message)))
    },
  }
}

function run(options: CopyOptions, command: ServerCommand, listener: CopyListener): Copy {
  const { recorder, relay, send } = begin(
    options,
    { ...factsOf(command), transport: 'stdio' },
    listener,
    (frame) => server.write(asLine(frame.bytes)),
  )
  let stderr = ''
  let onEnded: (ending: ProcessEnding) => void
  const ended = new Promise<ProcessEnding>((resolve) => (onEnded = resolve)).then(async (ending) => {
    running.delete(server)
    if (running.size === 0) process.off('exit', killAll)
    relay.finish('server')
    await relay.close()
    recorder.end(ending)
    listener.lost(causeOf(ending, withoutTexts(stderr, options.hidden)))
  })
  const server: ServerProcess = new ServerProcess(
    command,
    {
      stdout: (chunk) => relay.receive('server', chunk),
      stderr(chunk) {
        recorder.chunk('stderr', chunk)
        options.context.stderr(chunk)
        stderr = withStderr(stderr, chunk)
      },
      stdoutEnded: () => server.stop(),
      drained() {},
      ended: (ending) => onEnded(ending),
    },
    options.context.capture?.(() => recorder),
  )
  if (running.size === 0) process.on('exit', killAll)
  running.add(server)
  return {
    session: recorder.id,
    isRemembered: () => true,
    send,
    async close() {
      await relay.drain()
      server.stop()
      const impatience = setTimeout(() => server.signal('SIGTERM'), EXIT_MS)
      await ended.finally(() => clearTimeout(impatience))
    },
  }
}

function reach(options: CopyOptions, upstream: Upstream, listener: CopyListener): Copy {
  const session = begin(options, { transport: 'http', upstream: upstream.url.href }, listener, (frame) =>
    bridge.send(frame),
  )
  const bridge: Bridge = new Bridge(upstream, session, options.context.log)
  bridge.link.onRenewed = () => listener.renewed?.()
  return {
    session: session.recorder.id,
    isRemembered: () => bridge.link.hasSession,
    send: session.send,
    async close() {
      await session.relay.close()
      bridge.abandon()
      await bridge.link.close()
      upstream.close()
      session.recorder.end({ reason: 'closed', message: options.farewell })
    },
  }
}

export const startCopy = (options: CopyOptions, listener: CopyListener): Copy =>
  options.target instanceof Upstream
    ? reach(options, options.target, listener)
    : run(options, options.target, listener)
