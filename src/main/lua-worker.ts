// A thread that runs the gateway's Lua scripts, one at a time.
import { parentPort, receiveMessageOnPort, workerData, type MessagePort } from 'node:worker_threads'
import { Machine } from './gateway/lua/machine.ts'
import { CELL, MEGABYTE, type Answer, type Job, type Report } from './gateway/lua/messages.ts'
import { Sandbox } from './gateway/lua/sandbox.ts'

/** WebAssembly memory never shrinks, so a thread that has grown past this is replaced. */
const MOST_KEPT_BYTES = 32 * MEGABYTE

async function serve(port: MessagePort, cells: Int32Array): Promise<void> {
  const report = (message: Report) => port.postMessage(message)
  const machine = await Machine.load()
  const sandbox = new Sandbox(machine, {
    report,
    receive() {
      for (;;) {
        const answers = Atomics.load(cells, CELL.answers)
        const received = receiveMessageOnPort(port)
        if (received) return received.message as Answer
        Atomics.wait(cells, CELL.answers, answers)
      }
    },
    halt() {
      for (;;) Atomics.wait(cells, CELL.answers, Atomics.load(cells, CELL.answers))
    },
    onLine: (line) => Atomics.store(cells, CELL.line, line),
  })
  sandbox.prepare()
  port.on('message', (job: Job) => {
    const ending = sandbox.run(job)
    const isReusable = machine.heap.length <= MOST_KEPT_BYTES
    report({ type: 'end', ending, isReusable })
    if (isReusable) sandbox.prepare()
  })
  port.postMessage('ready')
}

if (parentPort) void serve(parentPort, workerData as Int32Array)
