import { Option, type Command } from 'commander'
import { parsePath } from '../../shared/diff/paths.ts'
import { UserError } from '../../shared/errors.ts'
import { formatDuration, plural } from '../../shared/format.ts'
import {
  CALL_TIMEOUT_MS,
  PACES,
  VERDICTS,
  type Pace,
  type RunStatus,
  NO_SERVER,
  type Verdict,
} from '../../shared/replay.ts'
import { junitOf, type Reported } from '../replay/junit.ts'
import type { Overrides } from '../replay/replay.ts'
import { chosenState } from '../state/chosen.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { createLog } from '../system/log.ts'
import { secretsAround } from './known-secrets.ts'
import { addUpstreamFlags } from './login.ts'
import { openRecording } from './open-recording.ts'
import { examples, jsonOption, repeated } from './options.ts'
import { paint, plain, print, printJson, tell, writeOutput, type Colour } from './output.ts'
import { usageError, type ProxyFlags } from './proxy-flags.ts'
import { consentTo, type ConsentFlags } from './replay-consent.ts'
import { interruption, targetOf, timeLimit } from './scan-target.ts'
import { headersFrom } from './upstream-flags.ts'

interface Flags extends ConsentFlags {
  ignore?: string[]
  junit?: string
  json?: boolean
  filter?: string
  pace: Pace
  timeout?: number
  name?: string
  config?: string
  upstream?: string
}

const COLOURS: Record<Verdict, Colour> = { same: 'green', changed: 'yellow', failed: 'red', skipped: 'dim' }
const SHOWN_CHANGES = 10

const titleOf = ({ method, name }: Pick<Reported, 'method' | 'name'>) => (name ? `${method} ${name}` : method)

function linesOf(call: Reported): string[] {
  const { verdict, reason, details, durationMs } = call
  const time = durationMs === null ? '' : `  ${paint(formatDuration(durationMs), 'dim')}`
  const more = details.length > SHOWN_CHANGES ? 'and more; --json lists the paths' : null
  const notes = [reason, ...details.slice(0, SHOWN_CHANGES), more].filter((note) => note !== null)
  return [
    `${paint(verdict.padEnd(7), COLOURS[verdict])}  ${plain(titleOf(call))}${time}`,
    ...notes.map((note) => `           ${plain(note)}`),
  ]
}

function summaryOf({ counts, total, newSession }: RunStatus): string {
  const parts = VERDICTS.filter((each) => counts[each] > 0).map((each) => `${counts[each]} ${each}`)
  const where = newSession ? ` Recorded as session ${newSession}.` : ''
  return `${plural(total, 'call')}: ${parts.join(', ') || 'none sent'}.${where}`
}

function overridesOf(
  words: string[],
  { name, config, upstream }: Flags,
  upstreamFlags: ProxyFlags,
): Overrides {
  if (words.length === 0 && upstream === undefined) {
    const stray = Object.keys(upstreamFlags).find((flag) => !/^(?:header|header-env|bearer-env)$/.test(flag))
    if (stray) throw usageError(`--${stray} needs --upstream.`)
    return { name, config, headers: headersFrom(upstreamFlags) }
  }
  const target = targetOf(words, { ...upstreamFlags, upstream })
  return { name, config, target: 'upstream' in target ? target.upstream : target }
}

async function run(
  given: string,
  flags: Flags,
  overrides: Overrides,
  installation: Installation,
): Promise<void> {
  const { ignore = [], junit, json, filter, pace, timeout = CALL_TIMEOUT_MS } = flags
  for (const path of ignore) parsePath(path)
  const [recording, { Replay }] = await Promise.all([openRecording(given), import('../replay/replay.ts')])
  const home = dataFolder()
  const setting = {
    home,
    installation,
    store: recording.store,
    state: chosenState(home),
    log: createLog('error', (line) => process.stderr.write(line)),
    onSignInUrl: ({ href }: URL) => tell(`to sign in, open ${href}`),
  }
  const subject = { kind: 'session', session: recording.session, filter } as const
  const replay = await Replay.prepare(setting, subject, overrides)
  const { plan } = replay
  if (plan.calls.length === 0)
    throw new UserError(
      filter ? 'No call of the client matches the filter.' : 'The client made no call in this session.',
    )
  if (plan.obstacles.fresh)
    throw usageError(
      plan.obstacles.fresh +
        (plan.obstacles.fresh === NO_SERVER ? ' Give its command after --, or --upstream URL.' : ''),
    )
  const consent = await consentTo(plan, flags)
  // Better to learn now that it cannot be written than after the tools have run.
  if (junit !== undefined) writeOutput(junit, '')

  const known = await secretsAround([recording.store.use((db) => ({ db, session: recording.session }))])
  const { target, headers = target && 'headers' in target ? target.headers : {} } = overrides
  for (const value of Object.values(headers ?? {})) known.add(value)
  const masked = (text: string | null) => text && known.masked(known.completed(text))

  const reported: Reported[] = []
  const interrupted = interruption()
  const player = replay.play({
    to: 'fresh',
    consent,
    ignore,
    pace,
    paused: false,
    timeoutMs: timeout,
    known,
    onHeld: (step) => tell(`${titleOf(step)} is held. Decide it in the app, or with "sluice approvals".`),
    onChange(call, outcome) {
      if (!call) return
      const result = { ...call, name: masked(call.name), reason: masked(call.reason) }
      const changes = outcome?.changes ?? []
      const details = changes.map(
        ({ path, before, after }) => `${path}: ${before ?? '(absent)'} → ${after ?? '(absent)'}`,
      )
      reported.push({ ...result, details })
      const { newCall: _, ...fields } = result
      void (json ? printJson([{ ...fields, changes }]) : print(linesOf({ ...result, details })))
    },
  })
  interrupted.addEventListener('abort', () => player.control('stop'))
  await player.finished

  const { state, counts, next } = player.status
  const unsent = plan.calls.slice(next).map((call, index): Reported => {
    const reason = 'The replay was stopped.'
    return {
      ...call,
      index: next + index,
      verdict: 'failed',
      reason,
      paths: [],
      details: [],
      durationMs: null,
      newCall: null,
    }
  })
  if (junit !== undefined) writeOutput(junit, junitOf(plan.server, [...reported, ...unsent]))
  if (state === 'stopped') tell('the replay was stopped.')
  if (json) tell(summaryOf(player.status))
  else await print(['', summaryOf(player.status)])
  // What is missing from the file was not checked, and a pipeline must not take that for a pass.
  if (recording.isDamaged || state !== 'done' || counts.changed + counts.failed > 0) process.exitCode = 1
}

export function addReplay(program: Command, installation: Installation): void {
  const command = program
    .command('replay')
    .description('send a recording to a fresh copy of its server, and compare the answers')
    .usage('SESSION|FILE [options] [-- COMMAND...]')
    .argument('<session>', 'a session id, a unique start of one, "last", or an exported file')
    .argument('[command...]', 'the command that starts the server (default: the recorded one)')
    .option(
      '--ignore <path>',
      'a path whose changes do not count, such as **.timestamp; repeatable',
      repeated,
    )
    .option('-f, --filter <filter>', 'only the calls that match')
    .addOption(new Option('--pace <pace>', 'how fast calls follow each other').choices(PACES).default('full'))
    .option('--timeout <time>', 'how much longer than recorded a call may take (default: 60s)', timeLimit)
    .option('-y, --yes', 'run tools that are not marked read-only without asking')
    .option('--value <key=value>', 'a secret that was not recorded; repeatable', repeated)
    .option('--value-env <key=variable>', 'the same, with the value from a variable', repeated)
    .option('--junit <file>', 'also write the results as JUnit XML')
    .addOption(jsonOption())
    .option('--name <name>', "the server's name, whose policy applies (default: the recorded one)")
    .option('-c, --config <file>', "a policy, in place of the data folder's")
    .option('--upstream <url>', 'a remote server, in place of the recorded one')
    .addHelpText(
      'after',
      examples(
        'sluice replay last',
        'sluice replay last --filter "tool:search*" --ignore "**.updatedAt"',
        'sluice replay smoke.sluice --yes --junit report.xml -- node dist/server.js',
        'sluice replay 3fa9 --upstream http://localhost:3000/mcp',
      ) + '\n\nThe exit code is 1 if a call has changed or failed, or the file is damaged.',
    )
  const upstreamFlags = addUpstreamFlags(command)
  command.action((given: string, words: string[], flags: Flags) => {
    const split = process.argv.indexOf('--')
    const afterSplit = split < 0 ? 0 : process.argv.length - split - 1
    if (words.length !== afterSplit || (split >= 0 && afterSplit === 0))
      throw usageError("Give one session or file, and then any server's command after --.")
    return run(given, flags, overridesOf(words, flags, upstreamFlags()), installation)
  })
}
