import type { Command } from 'commander'
import type { Change, ConfigFile, FileEdit, Outcome, Plan, Skipped } from '../../shared/clients.ts'
import { UserError } from '../../shared/errors.ts'
import { CLIENTS } from '../clients/catalog.ts'
import type { Installation } from '../system/installation.ts'
import { chooseFiles, titlesOf, withPlaceOptions, type PlaceFlags } from './clients.ts'
import { examples, repeated } from './options.ts'
import { paint, plain, print, printJson, tell } from './output.ts'
import { confirm } from './prompt.ts'

type Action = Change['action']

interface Flags extends PlaceFlags {
  server?: string[]
  all?: boolean
  dryRun?: boolean
  yes?: boolean
}

function entriesOf(files: ConfigFile[], names: string[] | undefined): { file: string; key: string }[] {
  const servers = files.flatMap(({ path, servers: own }) =>
    own.map(({ key, name }) => ({ file: path, key, name })),
  )
  const unknown = names?.find((name) => !servers.some((server) => server.name === name))
  if (unknown !== undefined && !files.some(({ problem }) => problem)) {
    const known = [...new Set(servers.map(({ name }) => name))].join(', ') || 'none'
    throw new UserError(`There is no server "${unknown}". Found: ${known}.`, 'not-found')
  }
  return servers.filter(({ name }) => names?.includes(name) ?? true)
}

const diffOf = ({ file, hunks, warnings }: FileEdit) => [
  paint(plain(file), 'bold'),
  ...hunks.flatMap(({ oldStart, lines }) => [
    paint(`@@ line ${oldStart}`, 'dim'),
    ...lines.map((line) =>
      paint(plain(line), line[0] === '+' ? 'green' : line[0] === '-' ? 'red' : undefined),
    ),
  ]),
  ...warnings.map((warning) => paint(`Warning: ${plain(warning)}`, 'yellow')),
  '',
]

const tellWhy = ({ file, server, reason }: Skipped) =>
  tell(`${server === null ? '' : `"${server}" in `}${file}: ${reason}`)

function rowsOf({ edits, skipped }: Plan, outcome?: Outcome): object[] {
  const edited = edits.map(({ file, servers, hunks, warnings }) => {
    const backup = outcome?.changed.find((change) => change.file === file)?.backup ?? null
    const reason = outcome?.failed.find((failure) => failure.file === file)?.reason ?? null
    const status = !outcome ? 'planned' : backup ? 'changed' : 'failed'
    return { file, servers, status, reason, backup, warnings, hunks }
  })
  const left = skipped.map(({ file, server, reason }) => ({
    file,
    servers: server === null ? [] : [server],
    status: 'skipped',
    reason,
  }))
  return [...edited, ...left]
}

async function report(action: Action, { changed, failed, restart }: Outcome): Promise<void> {
  await print([
    ...changed.flatMap(({ file, servers, backup }) => [
      plain(`${action === 'wrap' ? 'Wrapped' : 'Unwrapped'} ${servers.join(', ')} in ${file}`),
      paint(plain(`  Backup: ${backup}`), 'dim'),
    ]),
    ...CLIENTS.filter(({ id }) => restart.includes(id)).map((client) => client.restart),
    ...(changed.length > 0 && restart.length === 0 ? ['Restart the client that reads it.'] : []),
  ])
  failed.forEach(tellWhy)
}

async function run(action: Action, flags: Flags, installation: Installation): Promise<void> {
  if (!(flags.all || flags.client || flags.file || flags.project || flags.server))
    throw new UserError(`Say what to ${action}: --client, --server, --file, --project or --all.`, 'usage')
  const { configs, files } = await chooseFiles(flags, installation, action)
  if (files.length === 0 && !flags.all)
    throw new UserError(
      `No config file was found${flags.client ? ` for ${titlesOf([flags.client])}` : ''}. Name one with --file, or see what "sluice clients" finds.`,
      'not-found',
    )
  const change = { action, entries: entriesOf(files, flags.server) }
  const plan = await configs.plan(change)
  for (const { path, problem } of files)
    if (problem) plan.skipped.push({ file: path, server: null, reason: problem.message })
  // Among many, a server that cannot be wrapped is no failure. One that stays wrapped is, to someone uninstalling.
  if (plan.skipped.some(({ server }) => server === null || flags.server || action === 'unwrap'))
    process.exitCode = 1

  if (!flags.json) {
    await print(plan.edits.flatMap(diffOf))
    plan.skipped.forEach(tellWhy)
    if (plan.edits.length === 0) tell(`nothing to ${action}.`)
  }
  if (flags.dryRun || plan.edits.length === 0) return flags.json ? printJson(rowsOf(plan)) : undefined
  if (!flags.yes) {
    if (flags.json || !process.stdin.isTTY)
      throw new UserError(
        'Nothing was changed. Add --yes to make the change, or --dry-run to see it.',
        'usage',
      )
    if (!(await confirm('Make this change?'))) throw new UserError('Nothing was changed.')
  }
  const outcome = await configs.apply(
    change,
    Object.fromEntries(plan.edits.map(({ file, stamp }) => [file, stamp])),
  )
  if (outcome.failed.length > 0) process.exitCode = 1
  await (flags.json ? printJson(rowsOf(plan, outcome)) : report(action, outcome))
}

const DESCRIPTIONS = {
  wrap: "put Sluice in front of servers in their clients' config files",
  unwrap: "take Sluice out of clients' config files again",
}

export function addWrap(program: Command, installation: Installation): void {
  for (const action of ['wrap', 'unwrap'] as const)
    withPlaceOptions(program.command(action).description(DESCRIPTIONS[action]))
      .option('--server <name>', 'only servers of this name; repeatable', repeated)
      .option(
        '--all',
        action === 'wrap' ? 'every server found' : 'every server found, and any that Sluice ever wrapped',
      )
      .option('--dry-run', 'show the change, and do not make it')
      .option('-y, --yes', 'do not ask')
      .addHelpText(
        'after',
        examples(
          `sluice ${action} --client cursor --server github`,
          `sluice ${action} --project . --dry-run`,
          `sluice ${action} --all --yes`,
        ),
      )
      .allowExcessArguments()
      .action((flags: Flags, { args: [word] }: Command) => {
        if (word === undefined) return run(action, flags, installation)
        const flag = CLIENTS.some(({ id }) => id === word)
          ? 'client'
          : /\.(?:jsonc?|toml)$/.test(word)
            ? 'file'
            : 'server'
        throw new UserError(`"${word}" needs a flag before it. Did you mean --${flag}?`, 'usage')
      })
}
