// `sluice -- COMMAND`: this process's stdio on one side, a child's on the other.
import { startSession, type ProxyContext } from './context.ts'
import { ServerSlot } from './server-slot.ts'
import { factsOf, type ProcessEnding } from './spawn.ts'
import { StdioFront } from './stdio-front.ts'

/** Gives the server's exit code, once all its output is with the client. */
export async function runStdioWrapper(context: ProxyContext, command: string[]): Promise<number> {
  const front = new StdioFront()
  let onEnded: (ending: ProcessEnding) => void
  const ended = new Promise<ProcessEnding>((resolve) => (onEnded = resolve))

  // The server starts first, and the rest is set up while it boots.
  const server: ServerSlot = new ServerSlot(
    { command },
    {
      stdout: (chunk) => relay.receive('server', chunk),
      stdoutEnded() {
        relay.finish('server')
        void relay.settled().then(() => front.endOutput())
      },
      stderr(chunk) {
        recorder.chunk('stderr', chunk)
        context.stderr(chunk)
      },
      drained: () => front.resumeInput(),
      ended: (ending) => onEnded(ending),
    },
    context.capture?.(() => recorder),
  )
  const toServer = (bytes: Buffer) => {
    if (!server.write(bytes)) front.pauseInput()
  }
  const { recorder, relay } = startSession(
    context,
    { ...factsOf({ command }), transport: 'stdio' },
    {
      client: ({ bytes }) => front.write(bytes),
      server: ({ bytes }) => toServer(bytes),
      unread: (from, bytes) => (from === 'client' ? toServer(bytes) : front.write(bytes)),
    },
    server,
  )
  front.connect(relay, server)

  const ending = await ended
  relay.finish('server')
  await relay.close()
  recorder.end(ending)
  if (ending.reason === 'spawn-failed') context.log.error(ending.message)
  await front.finish()
  return ending.exitCode
}
