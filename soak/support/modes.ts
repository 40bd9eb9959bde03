// One scripted server, reached in each way that Sluice offers.
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { addressOf, INITIALIZE, post } from '../../e2e/support/front.ts'
import { mockUpstream } from '../../e2e/support/mock-upstream.ts'
import { partFor } from '../fixtures/scripted-server.js'

export const soakFixture = (name, ...args) => [
  process.execPath,
  join(import.meta.dirname, '../fixtures', name),
  ...args,
]

export function scriptedCommand(box, script) {
  const file = join(box.folder, `script-${randomUUID()}.json`)
  writeFileSync(file, JSON.stringify(script))
  return soakFixture('scripted-server.js', file)
}

/** The same over HTTP, where a part may also have `page`: the status, text and headers of an error page. */
export const scriptedUpstream = (box, script, headers = {}) =>
  mockUpstream(box, ({ method, message, send }) => {
    if (method !== 'POST') return send(method === 'DELETE' ? 200 : 405)
    if (message.id === undefined || !message.method) return send(202)
    const { page, messages } = partFor(script, message)
    if (page) return send(...page)
    const events = messages.map((text) => `data: ${text}\n\n`).join('')
    return send(200, events, { 'content-type': 'text/event-stream', ...headers })
  })

/** Gives what sends a request and resolves to the answer. */
async function clientAt(url, own = {}) {
  const opened = await post(url, INITIALIZE, own)
  await opened.texts()
  const session = opened.headers['mcp-session-id']
  const headers = { ...own, ...(session && { 'mcp-session-id': session }) }
  await post(url, { method: 'notifications/initialized' }, headers)
  let lastId = 0
  return async (method, params) =>
    (await (await post(url, { id: ++lastId, method, params }, headers)).texts()).at(-1)
}

export async function onStdio(box, args, env) {
  const peer = box.start(args, { env })
  await peer.initialize()
  const request = async (method, params) => JSON.stringify(await peer.request(method, params))
  return { peer, request, stop: () => peer.end() }
}

export async function onHttp(box, args, headers) {
  const { peer, url } = await addressOf(box, ['--transport', 'http', ...args])
  return { peer, request: await clientAt(url, headers), stop: () => peer.kill('SIGTERM') }
}

export async function onRoute(app, route, headers) {
  const { url } = await app.call('routes.save', { route })
  const stop = () => app.call('routes.setRunning', { name: route.name, running: false })
  return { request: await clientAt(url, headers), stop }
}

/** What Sluice itself wrote on stderr, where a server's own lines pass as they are. */
export const ownLines = (stderr) =>
  stderr
    .split('\n')
    .filter((line) => /^(?:sluice: |Sluice |\d\d:\d\d:\d\d)/.test(line))
    .join('\n')

/** Adds what each proxy said on stderr to `outputs`. */
export async function stopModes(modes, outputs) {
  for (const { stop, peer } of modes) {
    await stop()
    if (!peer) continue
    outputs.add('proxy', `the stderr of ${peer.child.spawnargs.slice(2, 6).join(' ')}`, ownLines(peer.stderr))
  }
}
