import type { Command } from 'commander'
import type { Finding } from '../../shared/findings.ts'
import { formatDuration, formatMoment, formatState, plural } from '../../shared/format.ts'
import type { SessionRow } from '../../shared/model.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import type { ScanTarget } from '../policy/scan-transport.ts'
import type { Offer } from '../policy/scan.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import type { Database } from '../store/database.ts'
import { getSession, listSessions, resolveSession } from '../store/sessions.ts'
import { findingLines, verdict } from './finding-text.ts'
import { addUpstreamFlags } from './login.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption, sessionOption } from './options.ts'
import { isoTime, paint, plain, print, printJson, tell } from './output.ts'
import { usageError, type ProxyFlags } from './proxy-flags.ts'
import { interruption, targetOf, timeLimit } from './scan-target.ts'

interface DoctorFlags {
  session?: string
  timeout?: number
  upstream?: string
  json?: boolean
}

const LISTED_NAMES = 12
const REASSURE_MS = 3000

async function show(heading: string[], findings: Finding[], json: boolean | undefined): Promise<void> {
  if (findings.some(({ severity }) => severity === 'error')) process.exitCode = 1
  if (!json)
    return print([...heading, ...findings.flatMap(findingLines), ...(findings.length > 0 ? [''] : [])])
  await printJson(
    findings.map((each) => ({ ...each, firstAt: isoTime(each.firstAt), lastAt: isoTime(each.lastAt) })),
  )
}

/** A server that two clients use may work in only one, so each client's latest counts. */
function latestSessions(db: Database): SessionRow[] {
  const latest: SessionRow[] = []
  for (const session of listSessions(db).filter(({ imported, replayOf }) => !imported && !replayOf)) {
    const later = latest.filter(({ name }) => name === session.name)
    const isOfOtherClient = session.client !== null && later.every(({ client }) => client !== session.client)
    if (later.length === 0 || (isOfOtherClient && session.ending === null)) latest.push(session)
  }
  return latest.toReversed()
}

function headingOf(session: SessionRow): string {
  const { id, name, client, startedAt } = session
  const started = formatMoment(startedAt)
  const facts = [`session ${id}`, client, started, formatState(session)].filter(Boolean).join(', ')
  return `${paint(plain(name), 'bold')} ${paint(`(${plain(facts)})`, 'dim')}`
}

async function examineSessions({ session: given, json }: DoctorFlags): Promise<void> {
  const { examine } = await import('../diagnose/examine.ts')
  const store = openStore()
  // What comes after this has not been read, so silence is only known up to here.
  const now = Date.now()
  const sessions = store.use((db) =>
    given === undefined ? latestSessions(db) : [getSession(db, resolveSession(db, given))],
  )
  if (sessions.length === 0)
    return tell('no sessions yet. To try a server now, run "sluice doctor -- COMMAND".')
  const all: Finding[] = []
  for (const session of sessions) {
    if (process.stderr.isTTY && session.calls > 50_000) tell(`examining ${plural(session.calls, 'call')}…`)
    const findings = store.use((db) => examine(db, session.id, now))
    all.push(...findings)
    await show([headingOf(session)], findings, json)
  }
  if (!json) await print([verdict(all)])
}

function offerLines(
  name: string,
  { serverInfo, protocolVersion, tools, resources, prompts }: Offer,
): string[] {
  const lists = Object.entries({ tool: tools, resource: resources, prompt: prompts }).map(([noun, items]) => {
    const names = items.slice(0, LISTED_NAMES).map((item) => maskSecrets(item.name).slice(0, 80))
    const more = items.length > LISTED_NAMES ? ', …' : ''
    return `  ${plural(items.length, noun)}${names.length > 0 ? ': ' : ''}${plain(names.join(', '))}${more}`
  })
  return [
    `${paint(plain(serverInfo?.name ?? name), 'bold')} speaks MCP ${plain(protocolVersion ?? '')}`,
    ...lists,
  ]
}

async function examineServer(target: ScanTarget, { timeout, json }: DoctorFlags): Promise<void> {
  const [{ tryServer }, { SCAN_TIMEOUT_MS }] = await Promise.all([
    import('../diagnose/trial.ts'),
    import('../policy/scan.ts'),
  ])
  const name = 'command' in target ? nameFromCommand([...target.command]) : target.name
  const timeoutMs = timeout ?? SCAN_TIMEOUT_MS
  const reassurance = setTimeout(
    () => tell(`still waiting for ${name}, for up to ${formatDuration(timeoutMs)}…`),
    REASSURE_MS,
  )
  const { offer, findings } = await tryServer(target, name, { timeoutMs, signal: interruption() }).finally(
    () => clearTimeout(reassurance),
  )
  await show(offer ? offerLines(name, offer) : [paint(plain(name), 'bold')], findings, json)
  if (!json) await print([verdict(findings)])
}

function run(words: string[], flags: DoctorFlags, upstreamFlags: ProxyFlags): Promise<void> {
  if (words.length > 0 || flags.upstream !== undefined) {
    if (flags.session !== undefined) throw usageError('Give either --session or a server to try, not both.')
    return examineServer(targetOf(words, { ...upstreamFlags, upstream: flags.upstream }), flags)
  }
  if (process.argv.at(-1) === '--') throw usageError("Give the server's command after --.")
  const [stray] = [...(flags.timeout === undefined ? [] : ['timeout']), ...Object.keys(upstreamFlags)]
  if (stray) throw usageError(`--${stray} is for trying a server. Add -- COMMAND or --upstream URL.`)
  return examineSessions(flags)
}

export function addDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description("explain what is wrong in each server's latest session, or try a server now")
    .usage(
      '[options]\n       sluice doctor [options] -- COMMAND...\n       sluice doctor [options] --upstream URL',
    )
    .argument('[command...]', 'the command that starts a server to try')
    .addOption(sessionOption())
    .option('--timeout <time>', 'how long trying a server may take (default: 30s)', timeLimit)
    .addOption(jsonOption())
    .option('--upstream <url>', 'a remote server to try')
    .addHelpText(
      'after',
      examples(
        'sluice doctor',
        'sluice doctor --session last --json',
        'sluice doctor --timeout 10s -- python server.py',
        'sluice doctor --upstream https://mcp.example.com/mcp',
      ) + '\n\nThe exit code is 1 if a finding is an error.',
    )
  const upstreamFlags = addUpstreamFlags(command)
  command.action((words: string[], flags: DoctorFlags) => {
    // Otherwise a session's id, given without its flag, would be run as a command.
    if (words.length > 0 && !process.argv.includes('--'))
      throw usageError(`Put -- before a server's command, or --session before a session.`)
    return run(words, flags, upstreamFlags())
  })
}
