// What the editor offers at a place in a script.
import { plural } from '../../shared/format.ts'
import type { HostedServer, HostedTool } from '../../shared/gateway.ts'
import { luaKey } from '../../shared/lua-names.ts'
import type { Parameter } from '../servers/parameters.ts'
import type { LuaPlace } from './lua-place.ts'
import { factsOf } from './tool-facts.ts'

export interface Suggestion {
  label: string
  kind: 'table' | 'function' | 'argument' | 'value'
  /** In the editor's snippet syntax. */
  snippet: string
  detail: string
  /** Plain text, which may be a server's. */
  description?: string
}

const callable = (label: string, snippet: string, detail: string): Suggestion => ({
  label,
  kind: 'function',
  snippet,
  detail,
})

const GLOBALS: Suggestion[] = [
  callable('result', 'result($1)', "Gives the script's answer"),
  { label: 'json', kind: 'table', snippet: 'json.', detail: 'Encodes and decodes JSON' },
  { label: 'null', kind: 'value', snippet: 'null', detail: "JSON's null" },
  callable('pcall', 'pcall(function()\n\treturn $1\nend)', 'Catches a failure'),
]
const JSON_MEMBERS = [
  callable('encode', 'encode($1)', 'A value as JSON text'),
  callable('array', 'array($1)', 'A table that is an array, even if empty'),
  callable('decode', 'decode($1)', 'JSON text as a value'),
]
const AWAIT = callable('await', 'await()', "Waits for the call's result")

const literal = (text: string) => text.replaceAll(/[$}\\]/g, '\\$&')

function assignment({ path, type }: Parameter, stop: number): string {
  const key = literal(luaKey(path))
  if (/\[\]$|^(?:array|object)/.test(type)) return `${key} = { $${stop} }`
  if (/^(?:number|integer)/.test(type)) return `${key} = \${${stop}:0}`
  return type.startsWith('boolean') ? `${key} = \${${stop}:false}` : `${key} = "$${stop}"`
}

function callOf(tool: HostedTool, isCalled: boolean): Suggestion {
  const { description, parameters } = factsOf(tool)
  const required = parameters.filter(({ isRequired }) => isRequired)
  const fields = required.map((parameter, index) => assignment(parameter, index + 1)).join(', ')
  const table = fields ? `{ ${fields} }` : parameters.length > 0 ? '{$1}' : '{}'
  return {
    label: tool.luaName,
    kind: 'function',
    snippet: isCalled ? tool.luaName : `${tool.luaName}(${table}):await()`,
    detail: parameters.map(({ path, isRequired }) => (isRequired ? path : `${path}?`)).join(', '),
    description,
  }
}

const argumentOf = (parameter: Parameter): Suggestion => ({
  label: parameter.path,
  kind: 'argument',
  snippet: assignment(parameter, 1),
  detail: parameter.isRequired ? `${parameter.type}, required` : parameter.type,
  description: [parameter.description, ...parameter.limits].filter(Boolean).join('\n'),
})

/** `after` is the rest of the line, behind the word being typed. */
export function suggest(servers: HostedServer[], place: LuaPlace, after: string): Suggestion[] {
  const toolsOf = (name: string) => servers.find(({ luaName }) => luaName === name)?.tools ?? []
  const isCalled = /^\s*[({]/.test(after)
  switch (place.expects) {
    case 'method':
      return [isCalled ? { ...AWAIT, snippet: AWAIT.label } : AWAIT]
    case 'member':
      return place.of === 'json' ? JSON_MEMBERS : toolsOf(place.of).map((tool) => callOf(tool, isCalled))
    case 'argument': {
      const tool = toolsOf(place.server).find(({ luaName }) => luaName === place.tool)
      const parameters = tool ? factsOf(tool).parameters : []
      return parameters.filter(({ path }) => !place.given.includes(path)).map(argumentOf)
    }
    case 'name': {
      const tables = servers.map(({ luaName, tools, state }): Suggestion => {
        const detail = state === 'ready' ? plural(tools.length, 'tool') : state
        return {
          label: luaName,
          kind: 'table',
          snippet: after.startsWith('.') ? luaName : `${luaName}.`,
          detail,
        }
      })
      return [...tables, ...GLOBALS]
    }
  }
}
