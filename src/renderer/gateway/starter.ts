// The script that the editor begins with.
import type { HostedServer, HostedTool } from '../../shared/gateway.ts'
import { factsOf } from './tool-facts.ts'

const MOST_CALLS = 3
const LOOKS = /^(?:list|read|get|show|describe)/i
/** Reading these changes nothing, but would put what is private into the recording. */
const PRIVATE = /env|secret|token|key|passw|credential|cookie|clipboard|screen/i

function isHarmless(tool: HostedTool): boolean {
  if (!LOOKS.test(tool.name) || PRIVATE.test(tool.name)) return false
  const { isReadOnly, parameters } = factsOf(tool)
  return isReadOnly && !parameters.some(({ isRequired }) => isRequired)
}

/** It calls only tools that their servers mark as read-only and that need no arguments. */
export function starterFor(servers: HostedServer[]): string {
  const calls = servers
    .flatMap(({ luaName: server, tools }) => {
      const tool = tools.find(isHarmless)?.luaName
      return tool ? [`  ${server} = ${server}.${tool}({}):await(),`] : []
    })
    .slice(0, MOST_CALLS)
  const example = servers.find(({ tools }) => tools.length > 0)?.luaName
  const hint = example
    ? `-- Each server is a table. Type "${example}." to see its tools.`
    : '-- Once the gateway runs, each server is a table of its tools.'
  const body =
    calls.length > 0
      ? ['-- These tools are marked as read-only by their servers.', 'result({', ...calls, '})']
      : ['-- local answer = server.tool({ name = "value" }):await()', 'result("Hello from Lua")']
  return [hint, ...body, ''].join('\n')
}
