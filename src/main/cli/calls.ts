import { setTimeout as sleep } from 'node:timers/promises'
import { Option, type Command } from 'commander'
import { UserError } from '../../shared/errors.ts'
import { FilterError, parseFilter } from '../../shared/filter/parse.ts'
import { formatBytes, formatDuration, formatTime } from '../../shared/format.ts'
import { isInnerCall, isOutgoing, type CallRow, type CallStatus } from '../../shared/model.ts'
import { scriptLineOf } from '../../shared/script-line.ts'
import { callsInOrder, countCalls, idsOfCalls, type CallSelection } from '../store/calls.ts'
import { ChangeFeed } from '../store/changes.ts'
import { savedFilter } from '../store/saved-filters.ts'
import { resolveSession } from '../store/sessions.ts'
import type { Store } from '../store/store.ts'
import { dataFolder } from '../system/home.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption, sessionOption, wholeNumber } from './options.ts'
import { isoTime, plain, print, printJson, Table, tell, type Colour, type Column } from './output.ts'

interface Options {
  session?: string
  filter?: string
  saved?: string
  limit?: number
  count?: boolean
  follow?: boolean
  json?: boolean
}

const PAGE_ROWS = 2000
const FOLLOW_MS = 50

const STATUS_COLOURS: Record<CallStatus, Colour> = {
  ok: 'green',
  error: 'red',
  denied: 'red',
  pending: 'yellow',
  held: 'yellow',
  deferred: 'yellow',
  cancelled: 'dim',
  unanswered: 'yellow',
}

const arrowOf = (call: CallRow) =>
  isOutgoing(call) || isInnerCall(call) ? '↳ ' : call.requester === 'server' ? '← ' : ''

/** Why it failed or which rule stopped it, ahead of the arguments as in the window. */
function remarkOn({ status, rule, problem }: CallRow): string | null {
  const remark = (['denied', 'held', 'deferred'].includes(status) && rule) || problem
  return remark && `[${remark}]`
}

const COLUMNS: Column<CallRow>[] = [
  { title: 'ID', text: ({ id }) => String(id), isNumber: true },
  { title: 'TIME', text: ({ startedAt }) => formatTime(startedAt) },
  { title: 'SERVER', text: ({ server }) => server, widest: 24 },
  {
    title: 'METHOD',
    text: (call) => arrowOf(call) + call.method,
    widest: 28,
  },
  { title: 'STATUS', text: ({ status }) => status, colour: ({ status }) => STATUS_COLOURS[status] },
  {
    title: 'TOOK',
    text: ({ durationMs }) => (durationMs === null ? '-' : formatDuration(durationMs)),
    isNumber: true,
  },
  { title: 'SIZE', text: (call) => formatBytes(call.requestBytes + call.responseBytes), isNumber: true },
  {
    title: 'NAME, ARGUMENTS',
    text: (call) => [call.name, remarkOn(call), scriptLineOf(call) ?? call.summary].filter(Boolean).join(' '),
  },
]

const toJson = (call: CallRow) => ({
  ...call,
  startedAt: isoTime(call.startedAt),
  durationMs: call.durationMs === null ? null : Number(call.durationMs.toFixed(3)),
})

function checkFilter(filter: string): void {
  try {
    parseFilter(filter)
  } catch (error) {
    if (!(error instanceof FilterError)) throw error
    throw new UserError(
      `${plain(error.message)}\n  ${plain(filter)}\n  ${' '.repeat(error.position)}^`,
      'usage',
    )
  }
}

function* pagesOf(store: Store, ids: number[]): Generator<CallRow[]> {
  for (let at = 0; at < ids.length; at += PAGE_ROWS)
    yield store.use((db) => callsInOrder(db, ids.slice(at, at + PAGE_ROWS)))
}

const isOver = ({ status }: CallRow) => status !== 'pending' && status !== 'held'

/** Gives each matching call once, when it is over: first those that are already, then the rest as they end. */
async function* follow(store: Store, selection: CallSelection): AsyncGenerator<CallRow[]> {
  const given = new Set<number>()
  const fresh = (rows: CallRow[]) =>
    rows.filter((row) => isOver(row) && !given.has(row.id) && given.add(row.id))
  for (;;) {
    const db = store.use((current) => current)
    const feed = new ChangeFeed(db, -1)
    for (const rows of pagesOf(store, idsOfCalls(db, selection))) yield fresh(rows)
    for (store.catchUp(); store.use((current) => current === db); store.catchUp()) {
      const changed = feed.next()?.calls ?? []
      const ids = changed.map(({ id }) => id)
      const matching = new Set(ids.length > 0 ? idsOfCalls(db, selection, -1, ids) : [])
      yield fresh(changed.filter(({ id }) => matching.has(id)))
      await sleep(FOLLOW_MS)
    }
    // The database was replaced, and its ids start again.
    given.clear()
  }
}

/** What `--saved` and `--filter` both match. */
function filterOf({ saved, filter = '' }: Options): string {
  const parts = [saved === undefined ? '' : savedFilter(dataFolder(), saved), filter]
  parts.forEach(checkFilter)
  return parts
    .filter((part) => part.trim() !== '')
    .map((part) => `(${part})`)
    .join(' ')
}

async function listCalls({ limit = Infinity, ...options }: Options): Promise<void> {
  const filter = filterOf(options)
  const store = openStore()
  const given = options.session
  const selection = {
    filter,
    session: given === undefined ? undefined : store.use((db) => resolveSession(db, given)),
  }
  if (options.count)
    return print([
      String(
        Math.min(
          limit,
          store.use((db) => countCalls(db, selection)),
        ),
      ),
    ])

  const table = new Table(COLUMNS)
  const pages = options.follow
    ? follow(store, selection)
    : pagesOf(
        store,
        store.use((db) => idsOfCalls(db, selection, limit === Infinity ? -1 : limit)),
      )
  let printed = 0
  for await (const page of pages) {
    const rows = page.slice(0, limit - printed)
    await (options.json ? printJson(rows.map(toJson)) : table.print(rows))
    printed += rows.length
    if (printed >= limit) return
  }
  if (printed === 0 && !options.json) tell(filter ? 'no call matches the filter.' : 'no calls yet.')
}

export function addCalls(program: Command): void {
  program
    .command('calls')
    .description('list calls, oldest first')
    .addOption(sessionOption())
    .option(
      '--filter <query>',
      'only the calls that match, as in "tool:write_* status:error duration:>500ms"',
    )
    .option('--saved <name>', 'only the calls that match a filter saved in the window')
    .option('-n, --limit <count>', 'only the first so many', wholeNumber())
    .addOption(new Option('--count', 'print only the number of calls').conflicts('follow'))
    .option('-f, --follow', 'keep going, and print each call when it is over')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples(
        'sluice calls --session last',
        `sluice calls --filter 'server:github -method:ping (status:error OR duration:>2s)'`,
        'sluice calls --follow --json',
      ),
    )
    .action(listCalls)
}
