import { resolve } from 'node:path'
import { Conversation, type Fallback } from '../mock/conversation.ts'
import { loadMock } from '../mock/load.ts'
import { RealServer } from '../mock/real-server.ts'
import { StandIn, type Report } from '../mock/stand-in.ts'
import { judgedFurtherOn, type ProxyContext } from '../proxy/context.ts'
import { flushed, StderrCopy } from '../proxy/own-stdio.ts'
import { runInProcess } from '../proxy/responder.ts'
import { dataFolder } from '../system/home.ts'
import { runAsNode, type Installation } from '../system/installation.ts'
import { createLog } from '../system/log.ts'
import { plain, writeOutput } from './output.ts'
import { checkMode, usageError, type ProxyFlags } from './proxy-flags.ts'
import { signalled } from './signalled.ts'
import { upstreamFrom } from './upstream-flags.ts'

const MOST_LISTED = 10

export interface ServeFlags {
  transport: 'stdio' | 'http' | 'sse'
  port?: number
  bind?: string
  token?: string
  fallbackOnMiss?: boolean
  upstream?: string
  report?: string
  failOnMiss?: boolean
}

interface Real {
  command: string[]
  flags: ProxyFlags
}

const stderr = new StderrCopy()
const say = (message: string) => stderr.write(`sluice: ${plain(message)}\n`)

function checkUsage({ command, flags: upstream }: Real, flags: ServeFlags): void {
  const listening = (['port', 'bind', 'token'] as const).find((name) => flags[name] !== undefined)
  if (listening && flags.transport === 'stdio')
    throw usageError(`--${listening} needs --transport http or sse.`)
  if (!flags.fallbackOnMiss) {
    if (command.length > 0 || Object.keys(upstream).length > 0)
      throw usageError('A real server is used only with --fallback-on-miss.')
    return
  }
  if (command.length === 0 && flags.upstream === undefined)
    throw usageError('--fallback-on-miss needs the real server: its command after "--", or --upstream URL.')
  checkMode(upstream, command)
  // A mistake in a header or the URL should not wait for the first miss.
  if (flags.upstream !== undefined) upstreamFrom(flags.upstream, upstream)
}

/** The real server runs behind Sluice's own proxy, so that what reaches it passes policy and is recorded. */
function fallbackTo({ command, flags }: Real, name: string, { launcher }: Installation): Fallback {
  const words = Object.entries(flags).flatMap(([flag, given]) =>
    [given].flat().flatMap((value) => (value === true ? `--${flag}` : [`--${flag}`, String(value)])),
  )
  const proxy = [
    process.execPath,
    launcher,
    `--name=${name}`,
    ...words,
    ...(command.length > 0 ? ['--', ...command] : []),
  ]
  return (client) =>
    new RealServer({ command: proxy, env: runAsNode() }, client, (bytes) => stderr.write(bytes))
}

/** Each of the two serves until it is stopped, and gives what closes it. */
async function onStdio(standIn: StandIn, fallback: Fallback | undefined): Promise<() => Promise<void>> {
  const talk = new Conversation(standIn, (line) => process.stdout.write(line), fallback)
  const ended = new Promise((stop) => {
    // A client that is gone still leaves a report behind.
    process.stdout.removeAllListeners('error').on('error', stop)
    process.stdin.on('data', (chunk: Buffer) => talk.responder.push(chunk)).on('error', stop)
    process.stdin.on(
      'end',
      () =>
        void talk.responder
          .finish()
          .then(() => flushed(process.stdout))
          .then(stop),
    )
  })
  await Promise.race([ended, signalled()])
  return () => talk.close()
}

async function onHttp(
  file: string,
  standIn: StandIn,
  fallback: Fallback | undefined,
  { transport, port = 0, bind = '127.0.0.1', token }: ServeFlags,
): Promise<() => Promise<void>> {
  const [{ serve }, { DEFAULT_IDLE_MS }] = await Promise.all([
    import('../proxy/listener/serve.ts'),
    import('../proxy/listener/listener.ts'),
  ])
  const context: ProxyContext = {
    home: dataFolder(),
    name: `${standIn.mock.name} (mock)`,
    filterStdout: false,
    redact: false,
    log: createLog('info', (line) => stderr.write(line)),
    // Nothing real runs here. What falls back is judged on its way to the real server, by a policy that is not known here.
    guard: judgedFurtherOn(() => fallback !== undefined),
    stderr: (bytes) => stderr.write(bytes),
  }
  const stopped = signalled()
  const listener = await serve(
    context,
    {
      command: [...process.argv.slice(0, 2), 'mock', 'serve', resolve(file)],
      startInProcess: (output) => runInProcess(output, (write) => new Conversation(standIn, write, fallback)),
    },
    {
      transport: transport === 'sse' ? 'sse' : 'http',
      bind: bind.replace(/^\[(.*)\]$/, '$1'),
      port,
      token,
      idleMs: DEFAULT_IDLE_MS,
    },
  )
  stderr.write(`Sluice listening on ${listener.url}\n`)
  await stopped
  return () => listener.close()
}

function tellReport({ replayed, generated, missed, forwarded, unused, unusedEntries }: Report): void {
  const counts = [
    `${replayed} replayed`,
    generated > 0 && `${generated} generated`,
    `${missed} missed${forwarded > 0 ? ` (${forwarded} sent to the real server)` : ''}`,
    `${unused} unused`,
  ]
  say(counts.filter(Boolean).join(', '))
  for (const { call, line } of unusedEntries.slice(0, MOST_LISTED))
    say(`  unused: ${call}${line ? ` (line ${line})` : ''}`)
  if (unused > MOST_LISTED) say(`  and ${unused - MOST_LISTED} more, which --report lists`)
}

/** Gives the exit code. */
export async function serveMock(
  file: string,
  real: Real,
  flags: ServeFlags,
  installation: Installation,
): Promise<number> {
  checkUsage(real, flags)
  if (flags.report !== undefined && resolve(flags.report) === resolve(file))
    throw usageError('--report would write over the mock. Choose another file.')
  const { mock, warnings } = loadMock(file)
  for (const warning of warnings.slice(0, MOST_LISTED)) say(warning)
  const standIn = new StandIn(mock, say)
  const fallback = flags.fallbackOnMiss ? fallbackTo(real, mock.name, installation) : undefined
  const close = await (flags.transport === 'stdio'
    ? onStdio(standIn, fallback)
    : onHttp(file, standIn, fallback, flags))
  // The report comes first, since a client may not wait for the real server to end.
  const report = standIn.report()
  try {
    tellReport(report)
    if (flags.report !== undefined) writeOutput(flags.report, `${JSON.stringify(report)}\n`)
  } finally {
    await close()
    await stderr.flush()
  }
  return flags.failOnMiss && report.missed > 0 ? 1 : 0
}
