// All that an agent reads of the gateway on every turn, so each word has to earn its place.

const GATEWAY_INSTRUCTIONS =
  'This gateway stands for several MCP servers. Find a tool with list-servers, list-server-tools and tool-details, then call it from a Lua script with execute. Combine calls and filter their results in one script.'

export const instructionsFor = (luaNames: string[]): string =>
  `${GATEWAY_INSTRUCTIONS} Servers: ${luaNames.join(', ')}.`

const EXECUTE = `Runs a Lua 5.4 script and gives what it passes to result(). Each server is a global table:
local r = server.tool({ name = "value" }):await()
result({ count = #r.items })
Calls started before an :await() run at the same time. A call gives its structured content, else its text parsed as JSON, else the tool result (r.content[1].text). A failure raises an error, which pcall catches. result() takes a string, a table or a tool result. JSON null is null, an empty array is json.array(); json.encode and json.decode exist, os, io and require do not. Nothing is kept between scripts.`

const server = { luaServerName: { type: 'string' } }
const tool = { ...server, luaToolName: { type: 'string' } }
const LOOKS = { readOnlyHint: true }

export const GATEWAY_TOOLS = [
  {
    name: 'list-servers',
    description: 'Lists the servers, with their Lua names and instructions.',
    inputSchema: { type: 'object', properties: {}, required: [] },
    annotations: LOOKS,
  },
  {
    name: 'list-server-tools',
    description: "Lists a server's tools, one line each.",
    inputSchema: { type: 'object', properties: server, required: ['luaServerName'] },
    annotations: LOOKS,
  },
  {
    name: 'tool-details',
    description: "Gives a tool's full description, its schemas and a Lua example.",
    inputSchema: { type: 'object', properties: tool, required: ['luaServerName', 'luaToolName'] },
    annotations: LOOKS,
  },
  {
    name: 'inspect-tool-response',
    description:
      'Really calls a tool, side effects included, and shows the shape of the value that a script would get.',
    inputSchema: {
      type: 'object',
      properties: { ...tool, sampleArgs: { type: 'object', description: "The tool's arguments" } },
      required: ['luaServerName', 'luaToolName'],
    },
  },
  {
    name: 'execute',
    description: EXECUTE,
    inputSchema: { type: 'object', properties: { script: { type: 'string' } }, required: ['script'] },
  },
] as const
