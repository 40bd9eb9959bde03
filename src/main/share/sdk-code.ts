// A call as a program for the official TypeScript or Python SDK.
import { UserError } from '../../shared/errors.ts'
import { prettyPrint, replaceTokens, textAt } from '../../shared/json-text.ts'
import { SDK_METHODS } from '../../shared/share.ts'
import { variablesOf, type Repeat, type Value } from './repeat.ts'

const PYTHON_WORDS: Record<string, string> = { true: 'True', false: 'False', null: 'None' }

function methodsFor({ request: { method } }: Repeat) {
  const methods = SDK_METHODS.get(method)
  if (!methods) throw new UserError(`There is no SDK code for ${method}. Copy it as curl or JSON.`)
  return methods
}

const literal = (value: unknown) => JSON.stringify(value)
const needs = (repeat: Repeat, mark: string) => {
  const variables = variablesOf(repeat)
  return variables.length > 0
    ? [`${mark} Set ${variables.join(' and ')} first: Sluice does not record credentials.`]
    : []
}
const headersOf = ({ headers }: Repeat, valueOf: (value: Value) => string) =>
  `{${headers.map(([name, value]) => `${literal(name)}: ${valueOf(value)}`).join(', ')}}`

export function typescriptOf(repeat: Repeat): string {
  const { server, params, isSse, statelessVersion } = repeat
  const [method] = methodsFor(repeat)
  const valueOf = (value: Value) =>
    typeof value === 'string' ? literal(value) : `process.env.${value.variable}!`
  const remote = isSse ? 'SSEClientTransport' : 'StreamableHTTPClientTransport'
  const options =
    repeat.headers.length > 0 ? `, { requestInit: { headers: ${headersOf(repeat, valueOf)} } }` : ''
  const negotiation = statelessVersion
    ? `, { versionNegotiation: { mode: { pin: ${literal(statelessVersion)} } } }`
    : ''
  const isRounded = /\d{16}/.test(replaceTokens(params, /"/g, () => ''))
  return [
    `import { Client${'url' in server ? `, ${remote}` : ''} } from "@modelcontextprotocol/client"`,
    ...('url' in server ? [] : ['import { StdioClientTransport } from "@modelcontextprotocol/client/stdio"']),
    '',
    ...needs(repeat, '//'),
    'url' in server
      ? `const transport = new ${remote}(new URL(${valueOf(server.url)})${options})`
      : `const transport = new StdioClientTransport({ command: ${literal(server.command[0])}, args: ${literal(server.command.slice(1))} })`,
    `const client = new Client({ name: "example", version: "1.0.0" }${negotiation})`,
    'await client.connect(transport)',
    ...(isRounded ? ['// JavaScript may round the long numbers here. The curl command keeps them.'] : []),
    `const result = await client.${method}(${params === '{}' ? '' : prettyPrint(params)})`,
    'console.log(JSON.stringify(result, null, 2))',
    'await client.close()',
    '',
  ].join('\n')
}

/** Python reads `\/` and pairs of surrogates otherwise than JSON does, so strings are spelt afresh. */
const pythonValue = (json: string) =>
  replaceTokens(
    prettyPrint(json),
    /"|true|false|null/g,
    (token) => PYTHON_WORDS[token] ?? literal(JSON.parse(token)),
  )

function pythonTarget(repeat: Repeat): { imports: string[]; target: string } {
  const { server, isSse, headers } = repeat
  if ('command' in server) {
    const [command, ...args] = server.command
    const target = `StdioServerParameters(command=${literal(command)}, args=${literal(args)})`
    return { imports: ['from mcp import Client, StdioServerParameters'], target }
  }
  const valueOf = (value: Value) =>
    typeof value === 'string' ? literal(value) : `os.environ["${value.variable}"]`
  const [url, given] = [valueOf(server.url), `headers=${headersOf(repeat, valueOf)}`]
  const client = 'from mcp import Client'
  if (isSse)
    return {
      imports: [client, 'from mcp.client.sse import sse_client'],
      target: `sse_client(${url}, ${given})`,
    }
  if (headers.length === 0) return { imports: [client], target: url }
  return {
    imports: ['import httpx2', client, 'from mcp.client.streamable_http import streamable_http_client'],
    target: `streamable_http_client(${url}, http_client=httpx2.AsyncClient(${given}, timeout=300))`,
  }
}

export function pythonOf(repeat: Repeat): string {
  const [, method, ...parameters] = methodsFor(repeat)
  const { imports, target } = pythonTarget(repeat)
  const given = parameters.flatMap((name) => {
    const value = textAt(repeat.params, [name])
    return value === undefined ? [] : `${name}=${pythonValue(value).replaceAll('\n', `\n${' '.repeat(8)}`)}`
  })
  return [
    ...needs(repeat, '#'),
    'import asyncio',
    ...(variablesOf(repeat).length > 0 ? ['import os'] : []),
    '',
    ...imports,
    '',
    '',
    'async def main():',
    `    server = ${target}`,
    `    async with Client(server, mode=${literal(repeat.statelessVersion ?? 'legacy')}) as client:`,
    `        result = await client.${method}(${given.join(', ')})`,
    '        print(result.model_dump_json(indent=2))',
    '',
    '',
    'asyncio.run(main())',
    '',
  ].join('\n')
}
