// A call as a script for a POSIX shell.
import { UserError } from '../../shared/errors.ts'
import { INITIALIZED } from '../protocol/envelope.ts'
import { variablesOf, type Repeat, type Value } from './repeat.ts'
import { oneLine } from './trace.ts'

const FRONT_PORT = 7420
const SESSION_OF_REPLY = `tr -d '\\r' | awk 'tolower($1) == "mcp-session-id:" { print $2 }'`

const quoted = (word: string) =>
  /^[\w%+:,./-][\w@%+=:,./-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`
const joined = (prefix: string, value: Value) =>
  typeof value === 'string' ? quoted(prefix + value) : `${prefix && quoted(prefix)}"$${value.variable}"`

export function curlOf(repeat: Repeat): string {
  const { request, server, version, statelessVersion, mirrored } = repeat
  if (repeat.isSse)
    throw new UserError(
      'HTTP+SSE answers on a stream of its own, which one curl cannot follow. Copy it as SDK code.',
    )
  const url = 'url' in server ? server.url : `http://127.0.0.1:${FRONT_PORT}/mcp`
  const curl = (body: string, more: Repeat['headers'], flags = '') => {
    const headers: Repeat['headers'] = [
      ['content-type', 'application/json'],
      ['accept', 'application/json, text/event-stream'],
      ...repeat.headers,
      ...more,
    ]
    return [
      `curl -sS${flags} --globoff --url ${joined('', url)}`,
      // curl would read a header that begins with @ from a file.
      ...headers.flatMap(([name, value]) =>
        /^[\w-]+$/.test(name) ? `-H ${joined(`${name}: `, value)}` : [],
      ),
      `--data-raw ${quoted(oneLine(body))}`,
    ].join(' \\\n  ')
  }

  const lines = variablesOf(repeat).map((variable) => `: "\${${variable}:?Sluice did not record this value}"`)
  if ('command' in server) {
    const command = server.command
      .map(quoted)
      .join(' ')
      .replaceAll(/\p{Cc}/gu, ' ')
    lines.push(
      '# The server speaks stdio. First give it a URL, in another terminal:',
      `#   sluice --transport http --port ${FRONT_PORT} -- ${command}`,
    )
  }
  if (statelessVersion || request.method === 'initialize')
    return [...lines, curl(request.text, mirrored)].join('\n')

  const params = { protocolVersion: version, capabilities: {}, clientInfo: { name: 'curl', version: '1' } }
  const initialize = JSON.stringify({ jsonrpc: '2.0', id: 'handshake', method: 'initialize', params })
  const inSession: Repeat['headers'] = [
    ['mcp-protocol-version', version],
    ['mcp-session-id', { variable: 'MCP_SESSION' }],
  ]
  return [
    ...lines,
    `MCP_SESSION=$(${curl(initialize, [], ' -D - -o /dev/null')} |\n  ${SESSION_OF_REPLY})`,
    curl(INITIALIZED, inSession, ' -o /dev/null'),
    curl(request.text, inSession),
  ].join('\n')
}
