// `sluice gateway` on a config of the test's, and its clients.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport as ModernHttp } from '@modelcontextprotocol/client'
import { StreamableHTTPClientTransport as LegacyHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { examine } from '../../src/main/diagnose/examine.ts'
import { serveHttp } from '../fixtures/serve-http.js'
import { addressOf } from './front.ts'
import { openStore } from './recording.ts'
import { SLUICE } from './sandbox.ts'
import { legacyClient, modernClient } from './sdk.ts'

function entryOf(server) {
  if (typeof server === 'string') return { type: 'http', url: server }
  return Array.isArray(server) ? { type: 'stdio', command: server[0], args: server.slice(1) } : server
}

/** Each server is a URL, a command or an entry. Gives the arguments that start a gateway on them. */
export function gatewayArgs(box, servers, settings = {}) {
  const file = join(box.folder, 'gateway.json')
  const mcpClients = Object.fromEntries(Object.entries(servers).map(([name, each]) => [name, entryOf(each)]))
  writeFileSync(file, JSON.stringify({ ...settings, mcpClients }))
  return ['gateway', '--config', file]
}

/** What an SDK's stdio transport takes. */
export const onStdio = (box, args) => ({
  command: process.execPath,
  args: [SLUICE, ...args],
  env: box.env,
  stderr: 'ignore',
})

export async function onHttp(box, args) {
  const { peer, url } = await addressOf(box, [...args, '--port', '0'])
  return {
    peer,
    url,
    legacy: (name) => legacyClient(box, new LegacyHttp(new URL(url)), name),
    modern: (name, query = '') => modernClient(box, new ModernHttp(new URL(url + query)), name),
  }
}

export async function httpServer(box, create) {
  const { url, close } = await serveHttp(create)
  box.defer(close)
  return url
}

export const textIn = ({ content }) => content.map(({ text }) => text).join('\n')
export const use = async (client, name, input = {}) =>
  textIn(await client.callTool({ name, arguments: input }))
export const execute = (client, script) => client.callTool({ name: 'execute', arguments: { script } })

/** The errors and warnings of every recorded session, less the one that a busy machine causes. */
export const findingsIn = (box) =>
  openStore(box).read((db) =>
    db
      .all('SELECT id FROM sessions')
      .flatMap(({ id }) => examine(db, id, Date.now()))
      .filter(({ severity, code }) => severity !== 'note' && code !== 'handshake-slow')
      .map(({ server, code, message }) => `${server} ${code}: ${message}`),
  )
