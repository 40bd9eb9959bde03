// Finds the clients' config files, and wraps and unwraps their servers. The app and the command line share it.
import { stat } from 'node:fs/promises'
import type { Change, ConfigFile, Outcome, Plan, Skipped } from '../../shared/clients.ts'
import { UserError } from '../../shared/errors.ts'
import { createFile, removeFile, rewriteFile } from '../system/edit-file.ts'
import { gatewayFile, launcherFile } from '../system/home.ts'
import { CLIENTS, type Machine } from './catalog.ts'
import { causeOf, keyOf, readConfig, readOrBegin, type Config } from './config.ts'
import { draftFile, type Draft } from './draft.ts'
import type { Launcher } from './entry.ts'
import { linkOf, type GatewayLink, type Needs } from './gateway-entry.ts'
import { fileOf } from './inventory.ts'
import { Records } from './records.ts'
import { expectedSources, findSources, type Source } from './sources.ts'

export interface ConfigsOptions {
  /** The data folder. */
  home: string
  machine: Machine
  /** Makes sure that the command which wrapped entries name exists, unless the caller does. */
  prepareLauncher?(): Promise<unknown>
  /** Project folders and files, beside the remembered ones. */
  places?: string[]
  /** What the gateway needs of a client that has these configs. */
  gatewayNeeds?(configs: Config[]): Needs
}

const CHANGED = 'It changed after the preview was made, so it was left as it is. Try again.'

export class Configs {
  readonly records: Records
  readonly #options: ConfigsOptions
  readonly #launcher: Launcher
  #cache = new Map<string, { signature: string; config: Config }>()

  constructor(options: ConfigsOptions) {
    this.#options = options
    this.records = new Records(options.home)
    this.#launcher = { file: launcherFile(options.home), platform: options.machine.platform }
  }

  /** Reads only the files that have changed since the last call. */
  async read(action?: Change['action']): Promise<Config[]> {
    const cache = new Map<string, { signature: string; config: Config }>()
    for (const source of await this.#sources(action)) {
      const facts = await stat(source.path).catch(() => undefined)
      const signature = JSON.stringify([source, facts?.ino, facts?.size, facts?.mtimeMs, facts?.ctimeMs])
      const cached = this.#cache.get(source.path)
      cache.set(
        source.path,
        cached?.signature === signature ? cached : { signature, config: (await readConfig(source)).config },
      )
    }
    this.#cache = cache
    return [...cache.values()]
      .map(({ config }) => config)
      .filter(({ source, entries }) => !source.isIncidental || entries.length > 0)
  }

  fileOf(config: Config): ConfigFile {
    return fileOf(config, this.#launcher)
  }

  /** How each installed client stands with the app's gateway. */
  async gatewayLinks(): Promise<GatewayLink[]> {
    const { home, machine } = this.#options
    const all = await this.read()
    const links = CLIENTS.map((client) => {
      const configs = all.filter(({ source }) => source.clients.includes(client.id))
      const needs = this.#options.gatewayNeeds?.(configs) ?? { variables: [], remarks: [] }
      return linkOf(client, configs, { machine, launcher: this.#launcher, file: gatewayFile(home), needs })
    })
    return (await Promise.all(links)).filter((link) => link !== undefined)
  }

  async plan(change: Change): Promise<Plan> {
    const { drafts, skipped } = await this.#draft(change)
    return { edits: drafts.map((draft) => ({ ...draft.edit, hunks: draft.hunks() })), skipped }
  }

  async apply(change: Change, stamps: Record<string, string>): Promise<Outcome> {
    if (change.action === 'wrap' && Object.keys(stamps).length > 0) await this.#options.prepareLauncher?.()
    const { drafts, skipped } = await this.#draft(change, Object.keys(stamps))
    const outcome: Outcome = { changed: [], failed: [], restart: [] }
    for (const [file, stamp] of Object.entries(stamps)) {
      const draft = drafts.find(({ edit }) => edit.file === file)
      const fail = (reason: string) => outcome.failed.push({ file, server: null, reason })
      try {
        if (!draft) fail(skipped.find((skip) => skip.file === file)?.reason ?? CHANGED)
        else if (draft.edit.stamp !== stamp) fail(CHANGED)
        else {
          outcome.changed.push({
            file,
            servers: draft.edit.servers,
            backup: this.#write(draft, change.action),
          })
          outcome.restart = [...new Set([...outcome.restart, ...draft.record.clients])]
        }
      } catch (error) {
        fail(`It could not be written: ${causeOf(error)}.`)
      }
    }
    return outcome
  }

  /** Gives the backup's path. */
  #write({ original, text, record, keys }: Draft, action: Change['action']): string {
    const backup = this.records.backUp(record.path, original ?? Buffer.alloc(0))
    this.records.updateKnown(({ seen }) => {
      const old = seen[record.path]
      if (old) seen[record.path] = [...new Set([...old, ...keys])]
    })
    // In this order, a crash in between never leaves a wrapped entry without its record.
    if (action === 'wrap') this.records.saveWrapped(record)
    if (!original) createFile(record.path, text ?? '')
    else if (text === undefined) removeFile(record.path, original)
    else rewriteFile(record.path, original, text)
    if (action === 'unwrap') this.records.saveWrapped(record)
    return backup
  }

  async #sources(action?: Change['action']): Promise<Source[]> {
    const { machine, places = [] } = this.#options
    const found = await findSources(expectedSources(machine), [...this.records.known().places, ...places])
    if (action !== 'unwrap') return found
    const earlier = this.records
      .allWrapped()
      .filter(({ path }) => !found.some((source) => source.path === path))
      .map(({ path, clients }): Source => ({ path, clients, scope: 'named' }))
    return [...found, ...(await findSources(earlier, []))]
  }

  async #linkOf(client: string): Promise<GatewayLink> {
    const link = (await this.gatewayLinks()).find(({ id }) => id === client)
    if (link) return link
    const title = CLIENTS.find(({ id }) => id === client)?.title
    throw new UserError(
      title ? `${title} was not found on this machine.` : `There is no client "${client}".`,
      'not-found',
    )
  }

  async #draft(
    { action, entries: asked, gateway }: Change,
    only?: string[],
  ): Promise<{ drafts: Draft[]; skipped: Skipped[] }> {
    const sources = await this.#sources(action)
    const [drafts, skipped]: [Draft[], Skipped[]] = [[], []]
    const link = gateway === undefined ? undefined : await this.#linkOf(gateway)
    const own = (link?.entries ?? []).map(({ file, entry }) => ({ file, key: keyOf(entry) }))
    const entries = asked === 'all' ? asked : [...asked, ...own]
    const files = entries === 'all' ? sources.map(({ path }) => path) : entries.map(({ file }) => file)
    const joining = action === 'wrap' && own.length === 0 ? link : undefined
    if (joining?.obstacle) skipped.push({ file: joining.source.path, server: null, reason: joining.obstacle })
    else if (joining) {
      files.push(joining.source.path)
      sources.push(joining.source)
    }
    for (const file of new Set(files.filter((path) => only?.includes(path) ?? true))) {
      const source = sources.find(({ path }) => path === file)
      if (!source) {
        skipped.push({ file, server: null, reason: 'It is gone, or is no config file that Sluice knows.' })
        continue
      }
      const addition = file === joining?.source.path && !joining.obstacle ? joining : undefined
      const { config, content } = await (addition ? readOrBegin : readConfig)(source)
      const saved = this.records.wrapped(file)?.entries
      if (config.problem && source.isIncidental && !saved) continue
      const keys =
        entries === 'all' ? undefined : entries.filter((entry) => entry.file === file).map(({ key }) => key)
      const result = draftFile(config, content, {
        action,
        keys,
        launcher: this.#launcher,
        saved: saved ?? {},
        addition,
      })
      if (result.draft) drafts.push(result.draft)
      skipped.push(...result.skipped)
    }
    return { drafts, skipped }
  }
}
