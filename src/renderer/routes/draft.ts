// A route as it is typed, and the way to and from its config.
import { joinCommand, splitCommand } from '../../shared/command-line.ts'
import { messageOf } from '../../shared/errors.ts'
import { routeConfig, type RouteConfig } from '../../shared/routes.ts'

export type Pair = [name: string, value: string]
export type ServerKind = RouteConfig['server']['kind']

export function draftOf(kind: ServerKind, config?: RouteConfig) {
  const remote = config?.server.kind === 'remote' ? config.server : undefined
  const local = config?.server.kind === 'command' ? config.server : undefined
  return {
    kind,
    name: config?.name ?? '',
    transport: config?.transport ?? 'http',
    port: config?.port ? String(config.port) : '',
    redact: config?.redact,
    url: remote?.url ?? '',
    headers: Object.entries(remote?.headers ?? {}),
    caFile: remote?.caFile ?? '',
    insecure: remote?.insecure ?? false,
    clientId: remote?.clientId ?? '',
    scope: remote?.scope ?? '',
    command: joinCommand(local?.command ?? []),
    cwd: local?.cwd ?? '',
    env: Object.entries(local?.env ?? {}),
  }
}
export type Draft = ReturnType<typeof draftOf>
export type Problems = Partial<Record<keyof Draft, string>>

const optional = (text: string) => text.trim() || undefined
/** Windows puts quotes around a path that it copies. */
export const optionalPath = (text: string) => optional(text)?.replace(/^"(.*)"$/, '$1')

function recordOf(pairs: Pair[]): Record<string, string> {
  const filled = pairs.map(([name, value]): Pair => [name.trim(), value]).filter((pair) => pair.join(''))
  const names = filled.map(([name]) => name)
  if (names.includes('')) throw new Error('A value has no name.')
  const repeated = names.find((name, index) => names.indexOf(name) !== index)
  if (repeated) throw new Error(`${repeated} is given twice.`)
  return Object.fromEntries(filled)
}

function commandOf(line: string): string[] {
  const words = splitCommand(line)
  const variable = /^(\w+)=/.exec(words[0] ?? '')?.[1]
  if (variable) throw new Error(`Start with the program, and put ${variable} under Variables.`)
  return words
}

/** Gives a config only if no field has a problem. */
export function readDraft(draft: Draft): { config?: RouteConfig; problems: Problems } {
  const problems: Problems = {}
  const read = <Field extends keyof Draft, Value>(field: Field, reader: (typed: Draft[Field]) => Value) => {
    try {
      return reader(draft[field])
    } catch (error) {
      problems[field] = messageOf(error)
      return undefined
    }
  }
  const { kind, name, transport, redact } = draft
  const server =
    kind === 'command'
      ? {
          kind,
          command: read('command', commandOf),
          cwd: optionalPath(draft.cwd),
          env: read('env', recordOf),
        }
      : {
          kind,
          url: draft.url,
          headers: read('headers', recordOf),
          caFile: optionalPath(draft.caFile),
          insecure: draft.insecure || undefined,
          clientId: optional(draft.clientId),
          scope: optional(draft.scope),
        }
  const { data, error } = routeConfig.safeParse({ name, transport, redact, port: Number(draft.port), server })
  for (const { path, message } of error?.issues ?? [])
    problems[(path[1] ?? path[0]) as keyof Draft] ??= message
  return { config: Object.keys(problems).length === 0 ? data : undefined, problems }
}
