// Loopback HTTP servers that a test scripts, and that remember what they were sent.
import { once } from 'node:events'
import http from 'node:http'
import https from 'node:https'
import { buffer } from 'node:stream/consumers'
import { tryParse } from '../../src/shared/json-text.ts'

export const rpc = (message) => JSON.stringify({ jsonrpc: '2.0', ...message })
export const sseEvent = (message, id) => `${id ? `id: ${id}\n` : ''}data: ${rpc(message)}\n\n`
export const INITIALIZE_RESULT = {
  protocolVersion: '2025-11-25',
  capabilities: { tools: {} },
  serverInfo: { name: 'mock', version: '1.0.0' },
}

function visitOf(request, response, body) {
  const url = new URL(request.url, 'http://mock')
  const message = tryParse(body) ?? {}
  const send = (status, text = '', headers = {}) => void response.writeHead(status, headers).end(text)
  const json = (value, status = 200, headers = {}) =>
    send(status, typeof value === 'string' ? value : JSON.stringify(value), {
      'content-type': 'application/json',
      ...headers,
    })
  return {
    method: request.method,
    path: url.pathname,
    query: url.searchParams,
    headers: request.headers,
    body,
    message,
    tool: message.method === 'tools/call' ? message.params.name : undefined,
    response,
    closed: new Promise((resolve) => response.once('close', resolve)),
    send,
    json,
    answer: (result, headers) => json(rpc({ id: message.id, result }), 200, headers),
    /** Begins an event stream, and resolves when `text` has gone out. */
    stream(text = '') {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders()
      return new Promise((resolve) => response.write(text, resolve))
    },
    hangUp: () => void request.socket.destroy(),
  }
}

/** What a plain Streamable HTTP server would do. Each tool answers with its own name. */
export function behave({ method, message, tool, send, answer }, sessionId) {
  if (method !== 'POST') return send(method === 'DELETE' ? 200 : 405)
  if (message.id === undefined || !message.method) return send(202)
  if (message.method === 'initialize')
    return answer(INITIALIZE_RESULT, sessionId && { 'mcp-session-id': sessionId })
  if (message.method === 'tools/list') return answer({ tools: [] })
  return answer(tool ? { content: [{ type: 'text', text: tool }] } : {})
}

/** Serves `handle(visit)` until the sandbox closes. `tls` is a key and a certificate. */
export async function mockUpstream(box, handle = behave, { tls, port = 0 } = {}) {
  const seen = []
  const server = (tls ? https : http).createServer({ ...tls, keepAliveTimeout: 0 }, (request, response) => {
    buffer(request).then(
      (body) => {
        const visit = visitOf(request, response, body.toString())
        seen.push(visit)
        return handle(visit)
      },
      () => {},
    )
  })
  const close = () => {
    server.close()
    server.closeAllConnections()
  }
  box.defer(close)
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const origin = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
  const callsOf = (name) => seen.filter(({ tool }) => tool === name)
  return { server, origin, url: `${origin}/mcp`, port: server.address().port, seen, callsOf, close }
}
