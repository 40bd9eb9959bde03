import { existsSync, realpathSync, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { Option, type Command } from 'commander'
import type { Change, ConfigFile, FoundServer } from '../../shared/clients.ts'
import { UserError } from '../../shared/errors.ts'
import { CLIENTS } from '../clients/catalog.ts'
import { Configs } from '../clients/configs.ts'
import { absolutePath, findSources, thisMachine } from '../clients/sources.ts'
import { ensureLauncher } from '../launcher/launcher.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { examples, jsonOption, repeated } from './options.ts'
import { paint, plain, print, printJson, Table, tell, type Column } from './output.ts'

export interface PlaceFlags {
  client?: string
  file?: string[]
  project?: string[]
  json?: boolean
}

export const withPlaceOptions = (command: Command): Command =>
  command
    .addOption(
      new Option('--client <client>', "only this client's files").choices(CLIENTS.map(({ id }) => id)),
    )
    .option('--file <file>', 'only this config file, of any client; repeatable', repeated)
    .option('--project <folder>', "only this project's servers; repeatable", repeated)
    .addOption(jsonOption())

/** The files, and in them the servers, that the flags leave. */
export async function chooseFiles(
  flags: PlaceFlags,
  installation: Installation,
  action?: Change['action'],
): Promise<{ configs: Configs; files: ConfigFile[] }> {
  const [home, machine] = [dataFolder(), thisMachine()]
  const placesOf = (given: string[] | undefined, kind: 'file' | 'folder') =>
    (given ?? []).map((text) => {
      const path = absolutePath(text, machine)
      if (!existsSync(path)) throw new UserError(`There is no ${kind} at ${path}.`, 'not-found')
      if (statSync(path).isDirectory() === (kind === 'folder')) return path
      throw new UserError(
        `${path} is no ${kind}. Give it with ${kind === 'file' ? '--project' : '--file'}.`,
        'usage',
      )
    })
  const [named, projects] = [placesOf(flags.file, 'file'), placesOf(flags.project, 'folder')]
  const places = [...named, ...projects]
  const configs = new Configs({
    home,
    machine,
    places,
    prepareLauncher: () => ensureLauncher(home, installation),
  })
  const own = (await findSources([], places)).map(({ path }) => path)
  const folders = projects.flatMap((path) => [path, realpathSync(path)]).map((path) => resolve(path))
  const files = (await configs.read(action))
    .map((config) => configs.fileOf(config))
    .filter(
      ({ clients }) =>
        !flags.client || clients.includes(flags.client) || (named.length > 0 && clients.length === 0),
    )
    .flatMap((file) => {
      if (places.length === 0 || own.includes(file.path)) return file
      const servers = file.servers.filter(
        ({ project }) => project !== null && folders.includes(resolve(project)),
      )
      return servers.length > 0 ? { ...file, servers } : []
    })
  return { configs, files }
}

export const titlesOf = (ids: string[]): string =>
  CLIENTS.filter(({ id }) => ids.includes(id))
    .map(({ title }) => title)
    .join(', ')

const COLUMNS: Column<FoundServer>[] = [
  { title: 'SERVER', text: ({ name, project }) => (project ? `${name} (${project})` : name), widest: 48 },
  {
    title: 'STATE',
    text: ({ wrapped, obstacle, disabled }) =>
      (wrapped ? 'wrapped' : obstacle ? 'cannot be wrapped' : 'not wrapped') + (disabled ? ', off' : ''),
    colour: ({ wrapped, obstacle }) => (wrapped ? 'green' : obstacle ? 'yellow' : undefined),
  },
  { title: 'TARGET', text: ({ target }) => target },
]

function rowsOf({ path, clients, scope, servers, problem, warnings }: ConfigFile): object[] {
  const place = { client: clients[0] ?? null, clients, file: path, scope }
  if (problem) return [{ ...place, server: null, wrapped: false, problem }]
  return servers.map(({ name, project, kind, target, wrapped, disabled, obstacle }) => ({
    ...place,
    server: name,
    project,
    kind,
    target,
    wrapped,
    disabled,
    obstacle,
    warnings,
  }))
}

async function show({ path, clients, servers, problem, warnings }: ConfigFile): Promise<void> {
  await print([`${paint(titlesOf(clients) || 'Config file', 'bold')}  ${plain(path)}`])
  await new Table(COLUMNS).print(servers)
  const notes = [
    ...(problem ? [problem.message] : servers.length === 0 ? ['It has no servers.'] : []),
    ...servers.flatMap(({ name, obstacle }) => (obstacle ? `${name}: ${obstacle}` : [])),
    ...warnings,
  ]
  await print([...notes.map((note) => paint(plain(note), problem ? 'red' : 'yellow')), ''])
}

export function addClients(program: Command, installation: Installation): void {
  withPlaceOptions(
    program.command('clients').description("list this machine's MCP clients and their servers"),
  )
    .addHelpText(
      'after',
      examples('sluice clients', 'sluice clients --project .', 'sluice clients --file mcp.json --json'),
    )
    .action(async (flags: PlaceFlags) => {
      const { files } = await chooseFiles(flags, installation)
      if (flags.json) await printJson(files.flatMap(rowsOf))
      else if (files.length === 0)
        tell('no config file was found. Name one with --file, or a project with --project.')
      else {
        for (const file of files) await show(file)
        const found = CLIENTS.filter(({ id }) => files.some(({ clients }) => clients.includes(id)))
        const unseen = found.flatMap(({ title, outOfReach }) =>
          outOfReach.map((kind) => `  ${title}: ${kind}`),
        )
        if (unseen.length > 0) await print(['Not captured:', ...unseen].map((line) => paint(line, 'dim')))
      }
      if (flags.file && files.some(({ problem }) => problem)) process.exitCode = 1
    })
}
