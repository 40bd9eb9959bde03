// Reads a gateway's config, or a client's in its place, and finds all its mistakes at once.
import { statSync } from 'node:fs'
import { codeOf, messageOf, UserError } from '../../../shared/errors.ts'
import {
  DEFAULT_GATEWAY_PORT,
  DEFAULT_LIMITS,
  type ConfigProblem,
  type GatewayConfig,
  type GatewayServer,
  type ScriptLimits,
} from '../../../shared/gateway-config.ts'
import { isObject, scalarText } from '../../../shared/json-text.ts'
import type { Machine } from '../../clients/catalog.ts'
import { absolutePath, thisMachine } from '../../clients/sources.ts'
import { json, syntax } from '../../clients/text/json.ts'
import { SyntaxFault } from '../../clients/text/tree.ts'
import { clientEnvironment } from '../../system/client-environment.ts'
import { readTextFile } from '../../system/files.ts'
import { positionsIn } from '../../system/positions.ts'
import { Field, nearestKey, type Report } from './field.ts'
import { REMARK_KEY } from './server-keys.ts'
import { readServer } from './server.ts'
import { numberOf, textOf, type Context } from './values.ts'

export const FORMAT = 1
export const OWN_SECTION = 'mcpClients'
/** Where servers may be, in the order in which they are taken. */
export const SECTIONS = [[OWN_SECTION], ['mcpServers'], ['servers'], ['context_servers'], ['mcp', 'servers']]
const KEYS = [
  'version',
  'transport',
  'host',
  'port',
  'token',
  'tools',
  'limits',
  OWN_SECTION,
  'mcpServers',
  'servers',
]
const LIMITS: Record<keyof ScriptLimits, Parameters<typeof numberOf>[2]> = {
  seconds: { least: 0.01, most: 86_400, isWhole: false },
  memoryMegabytes: { least: 1, most: 2000, isWhole: false },
  calls: { least: 1, most: 1_000_000, isWhole: true },
  outputMegabytes: { least: 0.001, most: 256, isWhole: false },
}

export interface Examined {
  /** Not to be run while there are problems. */
  config: GatewayConfig
  problems: ConfigProblem[]
  warnings: string[]
  /** False if it is not JSON, or is of a newer format. */
  isUnderstood: boolean
}

const wordingOf = ({ path, message, line, column }: ConfigProblem) =>
  path ? `${path} (line ${line}, column ${column}): ${message}` : message

function checkKeys(root: Field): void {
  const isOwnFormat = root.get(OWN_SECTION) !== undefined
  for (const [key, field] of root.members()) {
    if (KEYS.includes(key) || REMARK_KEY.test(key)) continue
    if (key === 'allowedTools') field.fail('It belongs in the entry of a server.')
    else if (isOwnFormat || nearestKey(key, KEYS)) field.failAsUnknown(key, KEYS)
  }
}

function limitsOf(field: Field | undefined, context: Context): ScriptLimits {
  const [limits, keys] = [{ ...DEFAULT_LIMITS }, Object.keys(LIMITS) as (keyof ScriptLimits)[]]
  for (const [name, member] of field?.members() ?? []) {
    const key = keys.find((each) => each === name)
    if (key) limits[key] = numberOf(member, context, LIMITS[key]) ?? limits[key]
    else member.failAsUnknown(name, keys)
  }
  return limits
}

function filledText(field: Field | undefined, context: Context): string | undefined {
  const text = textOf(field, context)?.trim()
  return text === '' ? field?.fail('It is empty. Give it a value, or leave it out.') : text
}

function isLocalPort(url: string, port: number | undefined): boolean {
  const address = URL.canParse(url) ? new URL(url) : undefined
  return address?.port === String(port) && /^(?:localhost|127\.0\.0\.1|\[::1\])$/.test(address.hostname)
}

function serversOf(root: Field, context: Context, ownPort: number | undefined): GatewayServer[] {
  const names = new Set<string>()
  return SECTIONS.flatMap((section) => {
    const map = section.reduce<Field | undefined>((field, key) => field?.get(key), root)
    return (map?.members() ?? []).flatMap(([name, field]) => {
      if (names.has(name)) field.fail('Another block has a server of this name. Keep one.')
      names.add(name)
      const found = readServer(name, field, context, section[0] === OWN_SECTION)
      if (found?.server.kind === 'remote' && isLocalPort(found.server.url, ownPort))
        return field.warn("Its URL has this gateway's own port, so it is skipped.") ?? []
      return found ?? []
    })
  })
}

function configOf(root: Field, context: Context): GatewayConfig {
  checkKeys(root)
  const listens = root.get('port') ?? root.get('host')
  const transport = root.get('transport')?.oneOf('http', 'stdio') ?? (listens && 'http')
  const port =
    numberOf(root.get('port'), context, { least: 0, most: 65_535, isWhole: true }) ?? DEFAULT_GATEWAY_PORT
  // Gemini CLI's settings have a section of this name.
  const tools = isObject(root.get('tools')?.value) && !root.get(OWN_SECTION) ? undefined : root.get('tools')
  return {
    transport,
    host: filledText(root.get('host'), context) ?? '127.0.0.1',
    port,
    token: filledText(root.get('token'), context),
    tools: tools?.oneOf('lua', 'direct') ?? 'lua',
    limits: limitsOf(root.get('limits'), context),
    servers: serversOf(root, context, transport === 'stdio' ? undefined : port),
  }
}

export function refused(error: unknown, context: Context): Examined {
  const { line = null, column = null } = error instanceof SyntaxFault ? error : {}
  const problems = [{ path: '', message: messageOf(error), line, column }]
  return { ...examine('{}', context), problems, isUnderstood: false }
}

/** Never throws. Having no servers is not among its problems. */
export function examine(text: string, context: Context): Examined {
  try {
    if (!isObject(json.read(text))) throw new Error('It must hold an object, in braces.')
  } catch (error) {
    return refused(error, context)
  }
  const report: Report = { positionOf: positionsIn(text), problems: [], warnings: [] }
  const tree = syntax.parse(text)
  const root = new Field(report, tree.value === undefined ? syntax.parse('{}') : tree)
  const version = root.get('version')
  if (Number(scalarText(version?.value)) > FORMAT)
    return refused(new Error('It was written for a newer Sluice. Upgrade Sluice to use it.'), context)
  if (version && Number(scalarText(version.value)) !== FORMAT && root.get(OWN_SECTION))
    version.fail(`It must be ${FORMAT}.`)
  const config = configOf(root, context)
  const problems = report.problems.toSorted(
    (a, b) => Number(a.line) - Number(b.line) || Number(a.column) - Number(b.column),
  )
  return { config, problems, warnings: report.warnings.map(wordingOf), isUnderstood: true }
}

export function contentOf(file: string): string {
  try {
    if (statSync(file).isDirectory()) throw new Error('it is a folder')
    return readTextFile(file)
  } catch (error) {
    if (codeOf(error) === 'ENOENT')
      throw new UserError(
        `There is no gateway config at ${file}. Name one with --config, or choose servers on the app's Gateway screen.`,
        'not-found',
      )
    throw new UserError(`${file} cannot be read: ${messageOf(error)}.`)
  }
}

/** Throws one error that lists every mistake. */
export function readGatewayConfig(
  path: string,
  machine: Machine = { ...thisMachine(), env: clientEnvironment() ?? process.env },
): { config: GatewayConfig; warnings: string[] } {
  const file = absolutePath(path, machine)
  const { config, problems, warnings } = examine(contentOf(file), { file, machine })
  const lines = problems.map(wordingOf)
  if (lines.length === 0 && config.servers.length === 0)
    lines.push(`It has no server to start. List them under "${OWN_SECTION}" or "mcpServers".`, ...warnings)
  if (lines.length > 0) throw new UserError([`${file} cannot be used:`, ...lines].join('\n  '))
  return { config, warnings }
}
