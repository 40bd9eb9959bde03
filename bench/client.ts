// A bare client that keeps nothing, so that it adds little to what is measured.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { Agent, request } from 'node:http'
import { messageIn, SseParser } from '../src/main/protocol/sse.ts'
import { onLines } from './lines.js'

class BenchClient {
  send
  #waiting = new Map()
  #lastId = 1000

  receive(text) {
    const { id, result, error } = JSON.parse(text)
    const waiting = this.#waiting.get(id)
    this.#waiting.delete(id)
    if (error) waiting?.reject(new Error(error.message))
    else waiting?.resolve(result)
  }

  fail(error) {
    for (const { reject } of this.#waiting.values()) reject(error)
    this.#waiting.clear()
  }

  request(method, params) {
    return new Promise((resolve, reject) => {
      this.#waiting.set(++this.#lastId, { resolve, reject })
      this.send(JSON.stringify({ jsonrpc: '2.0', id: this.#lastId, method, params }))
    })
  }

  async initialize() {
    const clientInfo = { name: 'bench', version: '1.0.0' }
    await this.request('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo })
    this.send('{"jsonrpc":"2.0","method":"notifications/initialized"}')
  }

  /** The default text makes a request of 200 bytes. */
  async echo(text = 'x'.repeat(102)) {
    const { content } = await this.request('tools/call', { name: 'echo', arguments: { text } })
    if (content[0].text !== text) throw new Error('The echo came back changed.')
  }

  async blob(bytes) {
    const { content } = await this.request('tools/call', { name: 'blob', arguments: { bytes } })
    if (content[0].text.length !== bytes) throw new Error('The result came back with another size.')
  }
}

export function stdioClient(box, [file, ...args]) {
  const child = spawn(file, args, { env: box.env, stdio: ['pipe', 'pipe', 'ignore'] })
  const client = new BenchClient()
  client.send = (text) => child.stdin.write(text + '\n')
  onLines(child.stdout, (line) => client.receive(line))
  const exited = once(child, 'close').then(() => client.fail(new Error('The process ended.')))
  const close = () => child.stdin.on('error', () => {}).end() && exited
  box.defer(close)
  return { client, pid: child.pid, close }
}

export function httpClient(box, port) {
  const client = new BenchClient()
  const agent = new Agent({ keepAlive: true })
  const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' }
  const onResponse = (response) => {
    const sessionId = response.headers['mcp-session-id']
    if (sessionId)
      Object.assign(headers, { 'mcp-session-id': sessionId, 'mcp-protocol-version': '2025-11-25' })
    if (response.statusCode >= 400) client.fail(new Error(`HTTP ${response.statusCode}`))
    const [parser, chunks] = [new SseParser(), []]
    const isStream = response.headers['content-type']?.startsWith('text/event-stream')
    response.on('data', (chunk) => {
      if (!isStream) return chunks.push(chunk)
      for (const message of parser.push(chunk).map(messageIn)) if (message) client.receive(message)
    })
    response.on(
      'end',
      () => response.statusCode === 200 && !isStream && client.receive(Buffer.concat(chunks)),
    )
  }
  client.send = (text) =>
    request({ host: '127.0.0.1', port, path: '/mcp', method: 'POST', agent, headers }, onResponse)
      .on('error', (error) => client.fail(error))
      .end(text)
  box.defer(() => agent.destroy())
  return client
}
