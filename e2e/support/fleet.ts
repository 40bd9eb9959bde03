// The gateway's servers in this process, with a stand-in for the front's client.
import { openFleet } from '../../src/main/gateway/servers/fleet.ts'
import { stateFolder } from '../../src/main/policy/files.ts'
import { createLog } from '../../src/main/system/log.ts'
import { installation } from './state.ts'

const ANSWERS = {
  'elicitation/create': { action: 'accept', content: { sure: true } },
  'sampling/createMessage': { role: 'assistant', model: 'm', content: { type: 'text', text: 'A thought' } },
  'roots/list': { roots: [] },
}
const capabilities = '{"sampling":{},"elicitation":{"form":{}},"tasks":{}}'
const ask = async (method) => ({ result: JSON.stringify(ANSWERS[method]) })

function configOf([name, given]) {
  const { to, allowedTools = null, ...more } = given.to ? given : { to: given }
  const server =
    typeof to === 'string'
      ? { kind: 'remote', url: to, headers: {} }
      : { kind: 'command', command: to, env: {} }
  return { name, allowedTools, server: { ...server, ...more } }
}

/** Each server is a command or a URL, alone or as `to` beside other settings. */
export async function fleetOf(box, servers, options = {}) {
  const fleet = await openFleet(Object.entries(servers).map(configOf), {
    home: box.home,
    installation,
    log: createLog('error', () => {}),
    state: { dir: stateFolder(box.home) },
    failsOpen: false,
    redact: false,
    stderr() {},
    ...options,
  })
  box.defer(() => fleet.close())
  return fleet
}

/** Has each backend under its name. `heard` is all that reached the client outside a call. */
export function clientOf(fleet, session = 'outer') {
  const heard = []
  const { backends, close } = fleet.backendsFor({
    session,
    introduction: () => ({ info: '{"name":"claude-code","version":"1"}', capabilities }),
    ask: (method) => (heard.push(method), ask(method)),
    onListChanged: (server, kind) => heard.push(`${server} ${kind}`),
    onNotification: (server, method, params) => heard.push(`${server} ${method} ${params}`),
  })
  return { ...Object.fromEntries(backends.map((backend) => [backend.name, backend])), heard, close }
}

export const request = (backend, method, params, caller = {}) =>
  backend.request(method, typeof params === 'string' ? params : JSON.stringify(params), {
    signal: new AbortController().signal,
    capabilities,
    ask,
    ...caller,
  })

/** Gives the result's text, or the error's message. */
export async function call(backend, name, input = {}, caller = {}) {
  const { result, error } = await request(backend, 'tools/call', { name, arguments: input }, caller)
  return error ? JSON.parse(error).message : JSON.parse(result).content[0].text
}

export const namesIn = async (backend, kind = 'tools') => (await backend.list(kind)).map(({ name }) => name)
