// Reads one config file into its entries. Never throws: a file that cannot be used has a problem.
import { createHash } from 'node:crypto'
import { access, constants, lstat, readFile, stat } from 'node:fs/promises'
import type { ConfigFile } from '../../shared/clients.ts'
import { codeOf, messageOf } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import { isObject, type JsonObject } from '../../shared/json-text.ts'
import { exactText } from '../system/edit-file.ts'
import { CLIENTS, COMMON_DIALECT, type Dialect } from './catalog.ts'
import type { Entry } from './entry.ts'
import { bodyOf } from './launch.ts'
import { urlKeyOf } from './remote.ts'
import type { Source } from './sources.ts'
import { json } from './text/json.ts'
import { toml } from './text/toml.ts'
import { SyntaxFault, type Format } from './text/tree.ts'

const LARGEST = 256_000_000

/** Where any client keeps its servers. */
const SHAPES = [
  ...new Set(CLIENTS.map(({ section }) => section)),
  'projects.*.mcpServers',
  'mcp.servers',
  'settings.mcp.servers',
].map((path) => path.split('.'))

export interface Config {
  source: Source
  entries: Entry[]
  problem: ConfigFile['problem']
  isReadOnly: boolean
  hasBom: boolean
}

export interface Content {
  bytes: Buffer
  text: string
  format: Format
  /** The file has yet to be made. */
  isMissing?: boolean
}

export const keyOf = ({ path }: Entry): string => JSON.stringify(path)
export const digest = (content: Buffer | string): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 24)

function mapsAt(value: unknown, [key, ...rest]: string[], path: string[] = []): [string[], JsonObject][] {
  if (!isObject(value)) return []
  if (key === undefined) return [[path, value]]
  return (key === '*' ? Object.keys(value) : [key]).flatMap((name) =>
    mapsAt(value[name], rest, [...path, name]),
  )
}

function dialectOf({ clients }: Source, section: string | undefined): Dialect {
  const readers = CLIENTS.filter(({ id }) => clients.includes(id))
  const byShape = section === 'mcpServers' ? undefined : CLIENTS.find((client) => client.section === section)
  return (readers[0] ?? byShape)?.dialect ?? COMMON_DIALECT
}

const looksLikeServer = (value: unknown) =>
  isObject(value) && ('command' in bodyOf(value) || urlKeyOf(bodyOf(value)) !== undefined)

export function entriesIn(root: unknown, source: Source): Entry[] {
  if (!isObject(root)) throw new Error('it must hold an object')
  const maps = (source.sections ?? SHAPES).flatMap((section) => mapsAt(root, section))
  // A plugin's file may be the map of servers itself.
  if (!source.sections && maps.length === 0 && Object.values(root).every(looksLikeServer))
    maps.push([[], root])
  const entries = maps.flatMap(([section, servers]) =>
    Object.entries(servers).flatMap(([name, value]) =>
      isObject(value)
        ? { path: [...section, name], name, value, dialect: dialectOf(source, section.at(-1)) }
        : [],
    ),
  )
  return [...new Map(entries.map((entry) => [keyOf(entry), entry])).values()]
}

/** A link may lead to a file with any name, so the text has the last word. */
function formatOf(path: string, text: string): Format {
  if (/\.toml$/i.test(path)) return toml
  return !/\.(?:json[c5]?|code-workspace)$/i.test(path) && /^\s*(?:#|\[?[\w."-]+\s*[\]=])/.test(text)
    ? toml
    : json
}

function problemOf(error: unknown): ConfigFile['problem'] {
  if (error instanceof SyntaxFault) return { message: error.message, line: error.line, column: error.column }
  return { message: `It cannot be read: ${causeOf(error)}.`, line: null, column: null }
}

export const causeOf = (error: unknown): string =>
  ['EACCES', 'EPERM'].includes(codeOf(error) ?? '')
    ? 'permission is denied'
    : messageOf(error).replace(/\.$/, '')

/** As `readConfig`, but a file that does not exist is an empty one. */
export async function readOrBegin(source: Source): ReturnType<typeof readConfig> {
  if (await lstat(source.path).catch(() => undefined)) return readConfig(source)
  return {
    config: { source, entries: [], problem: null, isReadOnly: false, hasBom: false },
    content: { bytes: Buffer.alloc(0), text: '', format: formatOf(source.path, ''), isMissing: true },
  }
}

export async function readConfig(source: Source): Promise<{ config: Config; content?: Content }> {
  const { path } = source
  try {
    const facts = await stat(path)
    // Reading a pipe would never end.
    if (!facts.isFile()) throw new Error('it is not a regular file')
    if (facts.size > LARGEST)
      throw new Error(`it is too large for a config file (over ${formatBytes(LARGEST)})`)
    const isDenied = await access(path, constants.W_OK).then(
      () => false,
      () => true,
    )
    const bytes = await readFile(path)
    const text = exactText(bytes)
    const format = formatOf(path, text)
    const config = {
      source,
      entries: entriesIn(format.read(text), source),
      problem: null,
      isReadOnly: isDenied || (facts.mode & 0o222) === 0,
      hasBom: /^(?:efbbbf|fffe|feff)/.test(bytes.toString('hex', 0, 3)),
    }
    return { config, content: { bytes, text, format } }
  } catch (error) {
    return { config: { source, entries: [], problem: problemOf(error), isReadOnly: false, hasBom: false } }
  }
}
