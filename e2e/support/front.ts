// Sluice's listeners, and an HTTP client that shows exactly what they send.
import { EventEmitter, once } from 'node:events'
import { request } from 'node:http'
import { dataIn, MODERN_META } from './remote.ts'

export const listening = (box, transport, ...args) => addressOf(box, ['--transport', transport, ...args])

/** Starts `sluice ARGS` and waits for its address. It stops its children with the sandbox. */
export async function addressOf(box, args) {
  const peer = box.start(args)
  box.defer(() => peer.kill('SIGTERM'))
  const url = await peer.address()
  return { peer, url }
}

/** Resolves at the response's head. `texts` are its messages so far: the body, or each event's data. */
export async function answerTo(outgoing) {
  const [response] = await once(outgoing, 'response')
  outgoing.on('error', () => {})
  const isStream = response.headers['content-type'] === 'text/event-stream'
  const news = new EventEmitter()
  let body = ''
  const texts = () => (isStream ? dataIn(body.slice(0, body.lastIndexOf('\n') + 1)) : [body].filter(Boolean))
  response.setEncoding('utf8').on('error', () => {})
  response.on('data', (chunk) => news.emit('data', (body += chunk)))
  const ended = new Promise((resolve) => response.on('close', resolve))
  return {
    status: response.statusCode,
    headers: response.headers,
    /** Waits for the end. */
    texts: () => ended.then(texts),
    messages: () => ended.then(() => texts().map((text) => JSON.parse(text))),
    /** Waits for the event at a place in the stream. */
    async event(index) {
      while (texts().length <= index) await once(news, 'data')
      return texts()[index]
    },
    hangUp: () => void outgoing.destroy(),
  }
}

export const begin = (url, method, headers) => request(url, { method, headers, agent: false })

export const send = (url, method, headers, body) => answerTo(begin(url, method, headers).end(body))

export const POST_HEADERS = {
  accept: 'application/json, text/event-stream',
  'content-type': 'application/json',
}

/** Posts an object as a JSON-RPC message, or a string as it is. */
export const post = (url, message, headers) =>
  send(
    url,
    'POST',
    { ...POST_HEADERS, ...headers },
    typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message }),
  )

export const INITIALIZE = {
  id: 0,
  method: 'initialize',
  params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
}

/** A client with a session. */
export async function inSession(url) {
  const opened = await post(url, INITIALIZE)
  const headers = { 'mcp-session-id': opened.headers['mcp-session-id'] }
  return {
    headers,
    post: (message, more) => post(url, message, { ...headers, ...more }),
    listen: () => send(url, 'GET', { ...headers, accept: 'text/event-stream' }),
  }
}

/** A client on 2026-07-28. */
export const stateless = (url) => ({
  post({ params, ...message }, headers) {
    const _meta = { ...MODERN_META, ...params?._meta }
    const mirrored = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': message.method }
    return post(url, { ...message, params: { ...params, _meta } }, { ...mirrored, ...headers })
  },
})
