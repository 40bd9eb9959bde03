import type { Command } from 'commander'
import { structuredPatch } from 'diff'
import { UserError } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import { comparableJson } from '../../shared/comparable-json.ts'
import type { PendingChange } from '../../shared/servers.ts'
import { masked } from '../catalogue/masked.ts'
import { Survey } from '../catalogue/survey.ts'
import { dataFolder } from '../system/home.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption } from './options.ts'
import { paint, plain, print, printJson, tell } from './output.ts'

type Found = PendingChange & { server: string; source: string }

const INVISIBLE = /[\p{Cf}\p{Default_Ignorable_Code_Point}]/gu
const shown = (text: string) =>
  plain(text).replaceAll(INVISIBLE, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)

function findChanges(server: string | undefined, reveal = false) {
  return openStore().use((db) => {
    const survey = new Survey(db, dataFolder())
    const rows = [...survey.rows()].filter(({ name }) => server === undefined || name === server)
    if (server !== undefined && rows.length === 0)
      throw new UserError(`No session of "${server}" is stored. "sluice sessions" lists them.`, 'not-found')
    const changes = rows.flatMap(({ name, sources }) =>
      sources.flatMap(({ source }) => {
        const detail = survey.detail(name, source)
        return (reveal ? detail : masked(detail)).changes.map((change): Found => ({
          server: name,
          source,
          ...change,
        }))
      }),
    )
    return { survey, changes, problems: rows.flatMap(({ problem }) => problem ?? []) }
  })
}

function linesOf({ server, name, kind, stamp, before, after }: Found): string[] {
  const [old = '', current = ''] = [before, after].map((text) =>
    text === null ? '' : comparableJson(text) + '\n',
  )
  const hunks = structuredPatch('', '', old, current, '', '', { context: 2, maxEditLength: 5000 })?.hunks
  const lines = hunks?.flatMap((hunk) => hunk.lines) ?? [
    'The two differ too much to compare. --json has both.',
  ]
  return [
    paint(shown(`${server}: ${name} ${kind} (${stamp})`), 'bold'),
    ...lines.map((line) =>
      paint(shown(line), line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : undefined),
    ),
    '',
  ]
}

async function list(server: string | undefined, { json, reveal }: { json?: boolean; reveal?: boolean }) {
  const { changes, problems } = findChanges(server, reveal)
  await (json ? printJson(changes) : print(changes.flatMap(linesOf)))
  if (problems.length > 0) throw new UserError(problems.join('\n'))
  if (!json && changes.length === 0) tell('no tool has changed since it was accepted.')
}

async function accept(server: string, wanted: string[], { all }: { all?: boolean }) {
  if (Boolean(all) === wanted.length > 0)
    throw new UserError('Name the tools to accept, or give --all.', 'usage')
  const { survey, changes, problems } = findChanges(server)
  if (problems.length > 0) throw new UserError(problems.join('\n'))
  const unknown = wanted.find((word) => !changes.some(({ name, stamp }) => word === name || word === stamp))
  if (unknown !== undefined)
    throw new UserError(`No change to "${unknown}" waits. "sluice changes" lists those that do.`, 'not-found')
  const chosen = changes.filter(({ name, stamp }) => all || wanted.includes(name) || wanted.includes(stamp))
  for (const source of new Set(chosen.map((change) => change.source)))
    survey.accept(
      server,
      source,
      chosen.flatMap((change) => (change.source === source ? change.stamp : [])),
    )
  await print([`Accepted ${plural(chosen.length, 'change')}.`])
}

export function addChanges(program: Command): void {
  const changes = program
    .command('changes')
    .description("show and accept changes to servers' tools")
    .addHelpText(
      'after',
      examples(
        'sluice changes',
        'sluice changes accept github create_issue',
        'sluice changes accept github --all',
      ),
    )
  changes
    .command('list [server]', { isDefault: true })
    .description('show how tools differ from their accepted definitions')
    .addOption(jsonOption())
    .option('--reveal', 'show likely secrets')
    .action(list)
  changes
    .command('accept <server> [tools...]')
    .description('accept changes, each by its tool or by the stamp that "list" shows')
    .option('--all', "accept all of the server's changes")
    .action(accept)
}
