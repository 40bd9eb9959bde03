// Runs a job in a thread, so that a parser which spins or eats memory is stopped and named.
import { Worker } from 'node:worker_threads'

const HANG_MS = 60_000
/** The stack is that of a main thread, where a worker's would be four times as deep. */
const resourceLimits = { stackSizeMb: 1, maxOldGenerationSizeMb: 2000 }

/** Gives what some jobs of this folder reported. If one hangs or dies, the error has what it last said it would do. */
export function watched(jobs, home, options) {
  const workerData = { jobs, home, options }
  const worker = new Worker(new URL('thread.ts', import.meta.url), { workerData, resourceLimits })
  return new Promise((resolve, reject) => {
    const reports = []
    let doing = 'starting'
    const fail = (cause) => reject(new Error(`${cause}\nwhile ${doing}`))
    const watchdog = setTimeout(() => fail(`No progress for ${HANG_MS / 1000} s`), HANG_MS)
    worker.on('message', (message) => {
      watchdog.refresh()
      if (message === 'done') resolve(reports)
      else if (typeof message === 'string') doing = message
      else reports.push(message)
    })
    worker.on('error', (error) => fail(error.stack))
    worker.on('exit', () => (clearTimeout(watchdog), fail('It waited for something that cannot come')))
  }).finally(() => worker.terminate())
}
