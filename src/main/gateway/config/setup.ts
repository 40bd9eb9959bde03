// The app's own gateway config. People edit it too, so it is changed as text, and read again each time.
import { chmodSync, existsSync } from 'node:fs'
import { UserError } from '../../../shared/errors.ts'
import type { GatewaySetup } from '../../../shared/gateway-setup.ts'
import { isObject, type JsonObject } from '../../../shared/json-text.ts'
import type { Machine } from '../../clients/catalog.ts'
import { causeOf, type Config } from '../../clients/config.ts'
import type { GatewayLink, Needs } from '../../clients/gateway-entry.ts'
import { json, withMember } from '../../clients/text/json.ts'
import { valueAt } from '../../clients/text/tree.ts'
import { editTextFile } from '../../system/edit-file.ts'
import { FILE_MODE, gatewayFile } from '../../system/home.ts'
import { findCandidates, foundIn, identityOf, shownOf, type Found } from './candidates.ts'
import { contentOf, examine, FORMAT, OWN_SECTION, refused, SECTIONS, type Examined } from './read.ts'
import { ALLOWING, allowedToolsOf } from './server-keys.ts'
import { entryOf, type Context } from './values.ts'

const EMPTY = `{\n  "version": ${FORMAT},\n  "${OWN_SECTION}": {\n  }\n}\n`
const VARIABLE = /(?<!\$)\$\{(?:env:)?(?!userHome\}|pathSeparator\})(\w+)(?:\}|:-)/g

interface Chosen {
  name: string
  path: string[]
  value: JsonObject
}

const chosenIn = (root: unknown): Chosen[] =>
  SECTIONS.flatMap((section) => {
    const map = valueAt(root, section)
    return Object.entries(isObject(map) ? map : {}).map(([name, value]) => ({
      name,
      path: [...section, name],
      value: isObject(value) ? value : {},
    }))
  })

const isOn = ({ name, value }: Chosen) => !shownOf(entryOf(name, value)).disabled

export class Setup {
  readonly #home: string
  readonly #context: Context

  constructor(home: string, machine: Machine) {
    this.#home = home
    this.#context = { file: gatewayFile(home), machine }
  }

  describe(configs: Config[], links: GatewayLink[]): GatewaySetup {
    const { config, problems, warnings, isUnderstood, root } = this.#read()
    const chosen = chosenIn(root)
    return {
      file: this.#context.file,
      port: config.port,
      tools: config.tools,
      servers: chosen.map(({ name, value }) => ({
        name,
        ...shownOf(entryOf(name, value)),
        allowedTools: allowedToolsOf(value),
      })),
      problems,
      warnings,
      isEditable: isUnderstood,
      candidates: this.#candidates(configs, config.port).map(
        ({ id, name, kind, target, foundIn: places, obstacle }) => ({
          id,
          name,
          kind,
          target,
          foundIn: places,
          obstacle,
          chosenAs: chosen.find(({ value }) => identityOf(value) === id)?.name ?? null,
        }),
      ),
      clients: links.map(({ id, title, source, entries, obstacle, remarks }) => ({
        id,
        title,
        file: source.path,
        connected: entries.length > 0,
        obstacle,
        remarks,
      })),
    }
  }

  /** Of a client that has these configs. */
  needsOf(configs: Config[]): Needs {
    const { root, problems } = this.#read()
    const chosen = chosenIn(root).filter(isOn)
    const behind = new Set(chosen.map(({ value }) => identityOf(value)))
    const twice = configs
      .flatMap((config) => foundIn(config, this.#context.machine))
      .filter(({ id, disabled }) => behind.has(id) && !disabled)
      .map(({ foundIn: [place] }) => `"${place?.name}"`)
    const remarks = [
      problems.length > 0
        ? "The gateway will not start until its config's mistakes are put right."
        : chosen.length === 0 && 'The gateway will not start until it has a server.',
      twice.length > 0 &&
        `The client also reaches ${[...new Set(twice)].join(', ')} directly, and so still pays for those tools. Turn ${twice.length > 1 ? 'these entries' : 'that entry'} off in the client.`,
    ]
    const variables = [...JSON.stringify(root).matchAll(VARIABLE)].map(([, name = '']) => name)
    return { variables: [...new Set(variables)], remarks: remarks.filter((remark) => remark !== false) }
  }

  choose(id: string, configs: Config[]): void {
    const found = this.#candidates(configs, this.#read().config.port).find((each) => each.id === id)
    if (!found) throw new UserError('That server has changed or is gone. Choose it again.', 'not-found')
    if (found.obstacle) throw new UserError(`"${found.name}" cannot be chosen. ${found.obstacle}`)
    this.#edit((text, root) => {
      const chosen = chosenIn(root)
      if (chosen.some(({ value }) => identityOf(value) === id)) return text
      let name = found.name
      const isTaken = () => chosen.some((other) => other.name.toLowerCase() === name.toLowerCase())
      for (let count = 2; isTaken(); count++) name = `${found.name}-${count}`
      const section = SECTIONS.find((each) => valueAt(root, each)) ?? [OWN_SECTION]
      return withMember(text, [...section, name], found.value)
    })
  }

  drop(name: string): void {
    this.#edit((text, root) => withMember(text, this.#named(name, root).path))
  }

  allowTools(name: string, tools: string[] | null): void {
    this.#edit((text, root) => {
      const { path } = this.#named(name, root)
      const wanted = (key: string) => (tools && key === 'allowedTools' ? [...new Set(tools)] : undefined)
      return ALLOWING.reduce((changed, key) => withMember(changed, [...path, key], wanted(key)), text)
    })
  }

  update(options: Partial<Pick<GatewaySetup, 'port' | 'tools'>>): void {
    const given = Object.entries(options).filter(([, value]) => value !== undefined)
    this.#edit((text) => given.reduce((changed, [key, value]) => withMember(changed, [key], value), text))
  }

  #named(name: string, root: unknown): Chosen {
    const found = chosenIn(root).find((each) => each.name === name)
    if (!found) throw new UserError(`The gateway has no server "${name}".`, 'not-found')
    return found
  }

  /** One that would stop the whole gateway from starting cannot be chosen. */
  #candidates(configs: Config[], port: number): Found[] {
    return findCandidates(configs, this.#home, this.#context.machine).map((found) => {
      if (found.obstacle) return found
      const trial = JSON.stringify({ port, [OWN_SECTION]: { [found.name]: found.value } })
      const { problems, config } = examine(trial, this.#context)
      const isItself = config.servers.length === 0
      return {
        ...found,
        obstacle: problems[0]?.message ?? (isItself ? 'It leads to this gateway itself.' : null),
      }
    })
  }

  #read(): Examined & { root: unknown } {
    const { file } = this.#context
    try {
      const text = existsSync(file) ? contentOf(file) : EMPTY
      const examined = examine(text, this.#context)
      return { ...examined, root: examined.isUnderstood ? json.read(text) : {} }
    } catch (error) {
      return { ...refused(error, this.#context), root: {} }
    }
  }

  #edit(change: (text: string, root: unknown) => string): void {
    const { file } = this.#context
    try {
      editTextFile(file, (given) => {
        const text = given.trim() === '' ? EMPTY : given
        const { isUnderstood, problems } = examine(text, this.#context)
        if (!isUnderstood) throw new UserError(`${file} was left as it is. ${problems[0]?.message}`)
        return change(text, json.read(text))
      })
      // It may have been made by hand, and now hold a secret.
      chmodSync(file, FILE_MODE)
    } catch (error) {
      throw error instanceof UserError
        ? error
        : new UserError(`${file} could not be changed: ${causeOf(error)}.`)
    }
  }
}
