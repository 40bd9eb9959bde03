// A server's command line, in each shape that an entry may give it, and Sluice's own call inside one.
import { isObject, type JsonObject } from '../../shared/json-text.ts'

/** Cline may nest what says how to reach a server. */
export const bodyOf = (entry: JsonObject): JsonObject => (isObject(entry.transport) ? entry.transport : entry)
export const withBody = (entry: JsonObject, body: JsonObject): JsonObject =>
  isObject(entry.transport) ? { ...entry, transport: body } : body

export const isStrings = (value: unknown): value is string[] =>
  Array.isArray(value) && value.every((item) => typeof item === 'string')

export const without = (object: JsonObject, ...keys: string[]): JsonObject =>
  Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)))

/** Zed's older entries keep the program in `command.path`, with `args` beside it. */
const holderOf = (body: JsonObject) =>
  isObject(body.command) ? { holder: body.command, key: 'path' } : { holder: body, key: 'command' }

export function wordsOf(body: JsonObject): string[] | undefined {
  const { holder, key } = holderOf(body)
  const [program, args] = [holder[key], holder.args ?? []]
  return typeof program === 'string' && program.trim() !== '' && isStrings(args)
    ? [program, ...args]
    : undefined
}

export const hasArgs = (body: JsonObject): boolean => 'args' in holderOf(body).holder

export function withWords(body: JsonObject, [program, ...args]: string[], keepsArgs = false): JsonObject {
  const { holder, key } = holderOf(body)
  const members = Object.entries({ ...without(holder, 'args'), [key]: program }).flatMap((member) =>
    member[0] === key && (args.length > 0 || keepsArgs) ? [member, ['args', args]] : [member],
  )
  const changed = Object.fromEntries(members) as JsonObject
  return holder === body ? changed : { ...body, command: changed }
}

export interface SluiceCall {
  /** The word that names Sluice. */
  program: string
  flags: [name: string, value: string][]
  /** The server's own. Empty for a bridge. */
  command: string[]
}

const SLUICE = /(?:^|[\\/])sluice(?:-mcp)?(?:\.(?:cmd|exe|js)|@[\w.^~-]+)?$/i
const RUNNER =
  /(?:^|[\\/])(?:node|npx|bunx?|pnpm|pnpx|cmd|env)(?:\.exe|\.cmd)?$|^(?:-y|--yes|dlx|call|\/[cds])$/i

/** Whoever wrote it, and wherever that Sluice was installed. `subcommand` is absent for a proxy. */
function callIn(words: string[], subcommand?: string): SluiceCall | undefined {
  const start = words.findIndex((word) => !RUNNER.test(word))
  const [program = '', ...rest] = words.slice(start)
  if (!SLUICE.test(program) || !(subcommand ? rest[0] === subcommand : rest[0]?.startsWith('-')))
    return undefined
  const split = rest.includes('--') ? rest.indexOf('--') : rest.length
  const flags: SluiceCall['flags'] = []
  for (const word of rest.slice(0, split)) {
    const [, name, value = ''] = /^--?([a-z-]+)(?:=([^]*))?$/.exec(word) ?? []
    const last = flags.at(-1)
    if (name) flags.push([name, value])
    else if (last) last[1] = word
  }
  return { program, flags, command: rest.slice(split + 1) }
}

export function sluiceCallIn(words: string[]): SluiceCall | undefined {
  const call = callIn(words)
  const isBridge = call?.flags.some(([name]) => name === 'upstream' || name === 'upstream-env')
  return call && (call.command.length > 0 || isBridge) ? call : undefined
}

export const gatewayCallIn = (words: string[]): SluiceCall | undefined => callIn(words, 'gateway')

export const flagValues = ({ flags }: SluiceCall, wanted: string): string[] =>
  flags.filter(([name]) => name === wanted).map(([, value]) => value)
