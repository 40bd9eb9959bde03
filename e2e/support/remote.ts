// A remote server reached through Sluice, in either of the two ways, with the messages as exact text.
import { once } from 'node:events'
import { request as httpRequest } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { getCall, idsOfCalls } from '../../src/main/store/calls.ts'
import { framesOfSession } from '../../src/main/store/frames.ts'
import { listSessions } from '../../src/main/store/sessions.ts'
import { rpc } from './mock-upstream.ts'
import { openStore } from './recording.ts'

export const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
}

export const toolCall = (id, name, more = {}) => rpc({ id, method: 'tools/call', params: { name, ...more } })

/** The data of each event in a stream's text. */
export const dataIn = (text) =>
  text.split('\n').flatMap((line) => (line.startsWith('data: ') && line.length > 6 ? [line.slice(6)] : []))

/** Begins a request. A body makes it a POST. */
export function begin(url, body, headers = {}, method = body === undefined ? 'GET' : 'POST') {
  const usual = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' }
  return httpRequest(url, { method, agent: false, headers: { ...usual, ...headers } })
    .on('error', () => {})
    .end(body)
}

/** A response whose `text` grows as it comes. */
export async function open(...args) {
  const [response] = await once(begin(...args), 'response')
  const ended = new Promise((resolve) => response.on('close', resolve).on('error', () => {}))
  const stream = { response, ended, text: '' }
  response.setEncoding('utf8').on('data', (chunk) => (stream.text += chunk))
  return stream
}

/** A whole response, with its body as it came. */
export async function send(...args) {
  const [response] = await once(begin(...args), 'response')
  const bytes = await buffer(response)
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() }
}

function withCalls(remote) {
  let lastId = 1000
  const call = async (name) => JSON.parse(await remote.exchange(toolCall(++lastId, name)))
  return { ...remote, call }
}

/** `exchange(text)` sends a request and gives the text of its answer. */
export function startBridge(box, upstream, flags = [], env = {}) {
  const peer = box.start(['--upstream', upstream, ...flags], { env })
  const exchange = (text) => {
    const [from, id] = [peer.lines.length, /"id":[^,]+,/.exec(text)[0]]
    peer.send(text)
    return peer.until(() => peer.lines.slice(from).find((line) => line.slice(0, 100).includes(id)))
  }
  return withCalls({ peer, exchange, stop: () => peer.end() })
}

export async function startReverseProxy(box, upstream, flags = [], env = {}) {
  const peer = box.start(['--transport', 'http', '--upstream', upstream, ...flags], { env })
  const url = await peer.address()
  const exchange = async (body) => {
    const { headers, text } = await send(url, body)
    return headers['content-type'] === 'text/event-stream' ? dataIn(text).at(-1) : text
  }
  return withCalls({ peer, url, exchange, stop: () => peer.kill('SIGTERM') })
}

export const MODES = [
  ['the bridge', startBridge],
  ['the reverse proxy', startReverseProxy],
]

/** What the store has so far: each call as `calls.get` gives it, and the text of every frame. */
export function recorded(box) {
  const { read } = openStore(box)
  const calls = () => read((db) => idsOfCalls(db, { filter: '' }).map((id) => getCall(db, id, true)))
  const framesOf = (db, { id }) => Array.from(framesOfSession(db, id, true), ({ text }) => text)
  return {
    calls,
    call: (name) => calls().findLast(({ call }) => call.name === name),
    text: () => read((db) => listSessions(db).flatMap((session) => framesOf(db, session))).join('\n'),
  }
}
