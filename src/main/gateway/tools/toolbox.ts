// The five tools, over one client's servers.
import { messageOf } from '../../../shared/errors.ts'
import type { ScriptLimits } from '../../../shared/gateway-config.ts'
import { fieldsOf, objectOf, stringAt, type Fields } from '../../../shared/json-fields.ts'
import { tryParse } from '../../../shared/json-text.ts'
import { ERROR_CODES } from '../../protocol/envelope.ts'
import { failure } from '../../protocol/eras.ts'
import { nearestKey } from '../config/field.ts'
import type { Asker, Member, Tool } from '../front/member.ts'
import type { ScriptRunner } from '../lua/script.ts'
import { errorResult, outcomeOf, textResult } from '../lua/tool-results.ts'
import type { Outcome } from '../servers/backend.ts'
import { GATEWAY_TOOLS } from './definitions.ts'
import { clipped, describeServer, describeTool, toolLine } from './describe.ts'
import { withEmptyArrays } from './empty-arrays.ts'
import { mergedProgress } from './progress.ts'
import { shapeOf } from './shape.ts'

const MOST_NAMED = 20
const LONGEST_DATA = 2000

export interface Scripting {
  runner: ScriptRunner
  limits: ScriptLimits
}

type Handler = (given: Fields, asker: Asker) => Promise<string>

function textIn(given: Fields, key: string): string {
  const value = tryParse(given.get(key) ?? '')
  if (typeof value !== 'string') throw new Error(`The argument "${key}" must be given, as a string.`)
  return value
}

/** By its Lua name, or failing that by its own. */
function named<T extends Member | Tool>(all: T[], name: string, missing: string): T {
  const found = all.find(({ luaName }) => luaName === name) ?? all.find((each) => each.name === name)
  if (found) return found
  const names = all.map(({ luaName }) => luaName)
  const nearest = nearestKey(name, names)
  const listed = names.slice(0, MOST_NAMED).join(', ') + (names.length > MOST_NAMED ? ', …' : '')
  const advice = nearest ? `Did you mean ${nearest}?` : `There are: ${listed || 'none'}.`
  throw new Error(`${missing} ${JSON.stringify(name)}. ${advice}`)
}

const toolOf = async (server: Member, name: string, signal: AbortSignal) =>
  named(await server.tools(signal), name, `The server ${server.luaName} has no tool`)

/** Gives the tool result, and throws a JSON-RPC error. */
async function callTool(server: Member, { name }: Tool, input: string, asker: Asker): Promise<string> {
  const outcome = await server.request(
    'tools/call',
    objectOf({ name: JSON.stringify(name), arguments: input }),
    asker,
  )
  if ('result' in outcome) return outcome.result
  const data = fieldsOf(outcome.error).get('data')
  const message = stringAt(outcome.error, 'message') ?? outcome.error
  throw new Error(data ? `${message} ${clipped(data, LONGEST_DATA)}` : message)
}

export class Toolbox {
  readonly #servers: Member[]
  readonly #scripting: Scripting
  readonly #handlers: Record<(typeof GATEWAY_TOOLS)[number]['name'], Handler> = {
    'list-servers': async (_, { signal }) => {
      const entries = await Promise.all(this.#servers.map((server) => describeServer(server, signal)))
      return textResult(entries.join('\n'))
    },
    'list-server-tools': async (given, { signal }) => {
      const tools = await this.#server(textIn(given, 'luaServerName')).tools(signal)
      return textResult(tools.map(toolLine).join('\n') || 'This server offers no tools.')
    },
    'tool-details': async (given, { signal }) =>
      textResult(await describeTool(...(await this.#toolIn(given, signal)))),
    'inspect-tool-response': (given, asker) => this.#inspect(given, asker),
    execute: (given, asker) => this.#execute(textIn(given, 'script'), asker),
  }

  constructor(servers: Member[], scripting: Scripting) {
    this.#servers = servers
    this.#scripting = scripting
  }

  /** What goes wrong is told in the result, where the agent reads it. */
  async call(params: string, asker: Asker): Promise<Outcome> {
    const name = stringAt(params, 'name')
    const tool = GATEWAY_TOOLS.find((each) => each.name === name)
    if (!tool)
      return failure(
        ERROR_CODES.invalidParams,
        `Sluice: The gateway has no tool ${JSON.stringify(name)}. Its servers' tools are called from a script, with "execute".`,
      )
    try {
      return { result: await this.#handlers[tool.name](fieldsOf(fieldsOf(params).get('arguments')), asker) }
    } catch (error) {
      return { result: errorResult(messageOf(error)) }
    }
  }

  #server(name: string): Member {
    return named(this.#servers, name, 'The gateway has no server')
  }

  async #toolIn(given: Fields, signal: AbortSignal): Promise<[Member, Tool]> {
    const server = this.#server(textIn(given, 'luaServerName'))
    return [server, await toolOf(server, textIn(given, 'luaToolName'), signal)]
  }

  async #inspect(given: Fields, asker: Asker): Promise<string> {
    const input = given.get('sampleArgs')?.replace(/^null$/, '{}') ?? '{}'
    if (!input.startsWith('{'))
      throw new Error('The argument "sampleArgs" must be an object. Nothing was called.')
    const [server, tool] = await this.#toolIn(given, asker.signal)
    const outcome = outcomeOf({ result: await callTool(server, tool, input, asker) })
    const label = `${server.luaName}.${tool.luaName}`
    if ('failure' in outcome) return errorResult(`${label} failed: ${outcome.failure}`)
    const what = outcome.isWholeResult ? 'the whole tool result' : 'its data'
    return textResult(`local r = ${label}(…):await() gives ${what}:\n${shapeOf(outcome.json)}`)
  }

  #execute(source: string, asker: Asker): Promise<string> {
    const { runner, limits } = this.#scripting
    const progressOf = asker.onProgress && mergedProgress((params) => asker.onProgress?.(params))
    return runner.run({
      source,
      limits,
      signal: asker.signal,
      servers: this.#servers.map(({ luaName }) => luaName),
      call: async (call) => {
        const server = this.#server(call.server)
        const tool = await toolOf(server, call.tool, call.signal)
        return callTool(server, tool, withEmptyArrays(call.arguments, tool.definition), {
          ...asker,
          signal: call.signal,
          onWaiting: (isWaiting) => call.onWaiting(isWaiting),
          onProgress: progressOf?.(`${server.luaName}.${tool.luaName}`),
        })
      },
    })
  }
}
