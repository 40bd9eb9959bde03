// One client that keeps calls in flight through a wrapper, and starts another wrapper when that one is killed.
import assert from 'node:assert/strict'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { onLines } from '../../bench/lines.js'
import { rpc } from '../../e2e/support/mock-upstream.ts'

const IN_FLIGHT = 8
const INITIALIZE = {
  protocolVersion: '2025-11-25',
  capabilities: {},
  clientInfo: { name: 'soak', version: '1' },
}

export const textOf = (id) => `n${id}n`
export const replyTo = (id) =>
  `{"jsonrpc":"2.0","id":${id},"result":{"content":[{"type":"text","text":"${textOf(id)}"}]}}`

export class Lane {
  child
  sent = 0
  received = 0
  sessions = 0
  inFlight = 0
  isReady = false
  #box
  #command
  #traffic
  #closed

  /** `traffic.next()` gives the next call's id if one is wanted, and `traffic.answered(id)` hears of its reply. */
  constructor(box, command, traffic) {
    this.#box = box
    this.#command = command
    this.#traffic = traffic
    box.defer(() => this.kill())
    this.#start()
  }

  topUp() {
    for (let id; this.isReady && this.inFlight < IN_FLIGHT && (id = this.#traffic.next());) {
      this.#send({ id, method: 'tools/call', params: { name: 'echo', arguments: { text: textOf(id) } } })
      this.sent++
      this.inFlight++
    }
  }

  kill() {
    this.isReady = false
    this.child.kill('SIGKILL')
    return this.#closed
  }

  async restart() {
    await this.kill()
    this.#start()
  }

  async end() {
    this.isReady = false
    this.child.stdin.end()
    assert.deepEqual(await this.#closed, [0, null])
  }

  #send(message) {
    this.child.stdin.write(rpc(message) + '\n')
  }

  #start() {
    const [file, ...args] = this.#command
    const child = (this.child = spawn(file, args, { env: this.#box.env }))
    let said = ''
    this.sessions++
    this.inFlight = 0
    this.#closed = once(child, 'close')
    child.on('exit', () => assert.ok(child.killed || child.stdin.writableEnded, `A wrapper ended: ${said}`))
    child.stderr.on('data', (chunk) => (said += chunk))
    child.stdin.on('error', () => {})
    onLines(child.stdout, (line) => {
      const { id } = JSON.parse(line)
      if (id === 0) {
        this.#send({ method: 'notifications/initialized' })
        this.isReady = !child.killed
      } else {
        assert.equal(line, replyTo(id))
        this.inFlight--
        this.received++
        this.#traffic.answered(id)
      }
      this.topUp()
    })
    this.#send({ id: 0, method: 'initialize', params: INITIALIZE })
  }
}
