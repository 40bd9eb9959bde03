import type { Command } from 'commander'
import { messageOf, UserError } from '../../shared/errors.ts'
import { formatDuration, formatMoment, plural } from '../../shared/format.ts'
import type { Decision, Hold, HoldStatus } from '../../shared/holds.ts'
import { prettyPrint } from '../../shared/json-text.ts'
import { stateFolder } from '../policy/files.ts'
import { chosenState } from '../state/chosen.ts'
import { Holds } from '../state/holds.ts'
import { openState } from '../state/open.ts'
import { holdJson, showHold, tooLate } from '../state/shown.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { userName } from '../system/user.ts'
import { examples, jsonOption } from './options.ts'
import { paint, plain, print, Table, tell, type Colour, type Column } from './output.ts'
import { withStateFlags } from './state-flags.ts'

interface Options {
  json?: boolean
  reveal?: boolean
  all?: boolean
  actor?: string
  reason?: string
}

const COLOURS: Partial<Record<HoldStatus, Colour>> = {
  pending: 'yellow',
  approved: 'green',
  used: 'green',
  denied: 'red',
}

const timeLeft = ({ status, expiresAt }: Hold) =>
  status === 'pending' || status === 'approved' ? formatDuration(Math.max(0, expiresAt - Date.now())) : null

const COLUMNS: Column<Hold>[] = [
  { title: 'ID', text: ({ id }) => id },
  { title: 'SERVER', text: ({ server }) => server, widest: 24 },
  { title: 'TOOL', text: ({ tool, method }) => tool ?? method, widest: 32 },
  { title: 'STATUS', text: ({ status }) => status, colour: ({ status }) => COLOURS[status] },
  { title: 'TIME LEFT', text: (hold) => timeLeft(hold) ?? '-' },
  { title: 'RULE', text: ({ rule }) => rule, widest: 28 },
  { title: 'ARGUMENTS', text: (hold) => hold.arguments.replaceAll(/\s*\n\s*/g, ' '), widest: 200 },
]

const printHolds = (holds: Hold[], { reveal }: Options) =>
  print(holds.map((hold) => plain(holdJson(hold, reveal))))

function details(hold: Hold): string[] {
  const facts = {
    Id: hold.id,
    Status: hold.status,
    Server: `${hold.server} on ${hold.host}`,
    Client: hold.client,
    Tool: hold.tool ?? hold.method,
    About: hold.description,
    Rule: hold.ruleFile ? `${hold.rule} (${hold.ruleFile})` : hold.rule,
    Price: hold.price === null ? null : `$${hold.price / 1e6}`,
    Asked: formatMoment(hold.createdAt),
    'Time left': timeLeft(hold),
    Decided: hold.decidedAt === null ? null : `${formatMoment(hold.decidedAt)} by ${hold.actor}`,
    Reason: hold.reason,
  }
  const bodies = {
    [hold.kind === 'approval' ? 'Arguments' : 'Message']: hold.arguments,
    Edited: hold.edited,
    Answer: hold.answer,
  }
  return [
    ...Object.entries(facts).flatMap(([name, text]) =>
      text ? `${paint(name.padEnd(10), 'bold')} ${plain(text)}` : [],
    ),
    ...Object.entries(bodies).flatMap(([name, json]) =>
      json ? ['', paint(name, 'bold'), ...prettyPrint(json).split('\n').map(plain)] : [],
    ),
  ]
}

async function listAll(stores: Holds[]): Promise<{ store: Holds; hold: Hold }[]> {
  const lists = await Promise.all(
    stores.map(async (store) => (await store.list()).map((hold) => ({ store, hold }))),
  )
  return lists.flat().toSorted((a, b) => b.hold.createdAt - a.hold.createdAt)
}

async function find(stores: Holds[], start: string): Promise<{ store: Holds; hold: Hold }> {
  if (start === '') throw new UserError('Give the id of an approval.', 'usage')
  const [found, ...others] = (await listAll(stores)).filter(({ hold }) => hold.id.startsWith(start))
  if (!found)
    throw new UserError(
      `There is no approval "${start}". If its proxy has --state-* flags, give the same here.`,
      'not-found',
    )
  if (others.length > 0)
    throw new UserError(`"${start}" is the start of ${others.length + 1} ids. Give more of it.`, 'usage')
  return found
}

async function list(stores: Holds[], options: Options): Promise<void> {
  const holds = (await listAll(stores))
    .map(({ hold }) => hold)
    .filter(({ status }) => options.all || status === 'pending')
  if (options.json) await printHolds(holds, options)
  else if (holds.length > 0)
    await new Table(COLUMNS).print(holds.map((hold) => showHold(hold, options.reveal === true)))
  else tell(options.all ? 'no call has been held.' : 'no call waits. Add --all for the history.')
}

async function show(stores: Holds[], id: string, options: Options): Promise<void> {
  const { hold } = await find(stores, id)
  await (options.json ? printHolds([hold], options) : print(details(showHold(hold, options.reveal === true))))
}

async function decide(stores: Holds[], id: string, decision: Decision, options: Options): Promise<void> {
  const { store, hold } = await find(stores, id)
  const decided = await store.decide(hold.id, decision, options.actor?.trim() || userName())
  if (!decided?.isOurs) throw new UserError(plain(tooLate(decided?.hold ?? { ...hold, status: 'expired' })))
  const { tool, method, server } = showHold(hold, false)
  const verb = decision.verdict === 'deny' ? 'Denied' : 'Approved'
  await (options.json
    ? printHolds([decided.hold], options)
    : print([plain(`${verb} ${hold.id}: ${tool ?? method} on ${server}.`)]))
}

async function expire(stores: Holds[], options: Options): Promise<void> {
  const expired = (await Promise.all(stores.map((store) => store.expireStale()))).flat()
  await (options.json
    ? printHolds(expired, options)
    : print([`Marked ${plural(expired.length, 'approval')} as expired.`]))
}

export function addApprovals(program: Command, installation: Installation): void {
  const approvals = program
    .command('approvals')
    .description('list and decide the calls that wait for a person')
    .addHelpText('after', examples('sluice approvals list', 'sluice approvals approve 3fa9'))
  const add = (usage: string, description: string, example: string) =>
    withStateFlags(approvals.command(usage))
      .description(description)
      .option('--reveal', 'show likely secrets')
      .addOption(jsonOption())
      .addHelpText('after', examples(`sluice approvals ${example}`))

  /** With no flags it sees what the app sees: this machine's state, and the one in the settings. */
  const using = async (flags: Options, work: (stores: Holds[]) => Promise<void>) => {
    const chosen = chosenState(dataFolder())
    const isFromSettings =
      (chosen.dsn || chosen.prefix) && !['stateDir', 'stateDsn', 'statePrefix'].some((flag) => flag in flags)
    const places = isFromSettings ? [{ dir: stateFolder(dataFolder()) }, chosen] : [chosen]
    const states = places.map((options) => openState(options, installation))
    try {
      // A team's Redis that is away must not keep a person from the calls that wait here.
      await states[1]?.revision('holds').catch((error: unknown) => {
        tell(messageOf(error))
        return states.pop()?.close()
      })
      await work(states.map((state) => new Holds(state)))
    } finally {
      await Promise.all(states.map((state) => state.close()))
    }
  }
  const actor = ['--actor <name>', 'who decides; by default your user name'] as const

  add('list', 'list the calls that wait, newest first', 'list --state-dsn redis://cache:6379')
    .option('--all', 'also those that were decided, cancelled or expired')
    .action((options: Options) => using(options, (stores) => list(stores, options)))
  add('show <id>', 'show a call in full; the start of its id will do', 'show 3fa9').action(
    (id: string, options: Options) => using(options, (stores) => show(stores, id, options)),
  )
  add('approve <id>', 'let a call run, once', 'approve 3fa9 --actor ann')
    .option(...actor)
    .action((id: string, options: Options) =>
      using(options, (stores) => decide(stores, id, { verdict: 'allow', scope: 'once' }, options)),
    )
  add('deny <id>', 'refuse a call', 'deny 3fa9 --reason "Use the staging database."')
    .option('--reason <text>', 'what the agent is told')
    .option(...actor)
    .action((id: string, options: Options) =>
      using(options, (stores) =>
        decide(stores, id, { verdict: 'deny', scope: 'once', reason: options.reason }, options),
      ),
    )
  add('expire', 'mark the calls whose time has run out', 'expire --all-stale')
    .requiredOption('--all-stale', 'all of them')
    .action((options: Options) => using(options, (stores) => expire(stores, options)))
}
