import { EventEmitter, once } from 'node:events'

/** A child process, spoken to in raw lines. */
export class Peer {
  child
  stderr = ''
  /** Whole lines of stdout so far, without their LF. */
  lines = []
  /** Resolves to the exit code, or the signal's name, once its output is read. */
  exited
  #chunks = []
  #partial = []
  #taken = 0
  #lastId = 0
  #isOver = false
  #news = new EventEmitter().setMaxListeners(0)

  constructor(child) {
    this.child = child
    child.stdin?.on('error', () => {})
    child.stdout?.on('data', (chunk) => this.#read(chunk))
    child.stderr?.on('data', (chunk) => {
      this.stderr += chunk
      this.#news.emit('news')
    })
    this.exited = once(child, 'close').then(([code, signal]) => {
      this.#isOver = true
      this.#news.emit('news')
      return code ?? signal
    })
  }

  get stdout() {
    return Buffer.concat(this.#chunks)
  }

  write(bytes) {
    return this.child.stdin.write(bytes)
  }

  /** Sends an object as a JSON-RPC message, or a string as it is, with a newline. */
  send(message) {
    this.write(
      (typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message })) + '\n',
    )
  }

  /** Waits until `look` finds something in what the process has printed. */
  async until(look) {
    for (;;) {
      const found = look()
      if (found) return found
      if (this.#isOver) throw new Error(`The process ended first. Its stderr: ${this.stderr}`)
      await once(this.#news, 'news')
    }
  }

  /** Waits for the whole line in which Sluice says where it listens. */
  address() {
    return this.until(() => /Sluice listening on (\S+)\n/.exec(this.stderr)?.[1])
  }

  async nextLine() {
    const index = this.#taken++
    await this.until(() => this.lines.length > index)
    return this.lines[index]
  }

  /** Sends a request and gives the whole response, whatever else comes first. */
  async request(method, params) {
    const id = ++this.#lastId
    let next = this.lines.length
    this.send({ id, method, params })
    return this.until(() => {
      while (next < this.lines.length) {
        const line = this.lines[next++]
        const message = line.startsWith('{') && JSON.parse(line)
        if (message.id === id && !message.method) return message
      }
      return undefined
    })
  }

  call(name, input = {}) {
    return this.request('tools/call', { name, arguments: input })
  }

  async initialize(clientName = 'test-client', protocolVersion = '2025-11-25') {
    const clientInfo = { name: clientName, version: '1.0.0' }
    const response = await this.request('initialize', { protocolVersion, capabilities: {}, clientInfo })
    this.send({ method: 'notifications/initialized' })
    return response
  }

  /** Closes its stdin and waits for its exit. */
  end(lastBytes) {
    this.child.stdin.end(lastBytes)
    return this.exited
  }

  async kill(signal = 'SIGKILL') {
    if (this.child.exitCode !== null || this.child.signalCode !== null) return
    const exit = once(this.child, 'exit')
    this.child.kill(signal)
    await exit
  }

  #read(chunk) {
    this.#chunks.push(chunk)
    let start = 0
    for (let end = chunk.indexOf(10); end >= 0; end = chunk.indexOf(10, start)) {
      this.lines.push(Buffer.concat([...this.#partial.splice(0), chunk.subarray(start, end)]).toString())
      start = end + 1
    }
    this.#partial.push(chunk.subarray(start))
    this.#news.emit('news')
  }
}
