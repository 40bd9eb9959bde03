// The thread of `watched`. A job's default export gets its options, a scratch place, and `tell`, which takes either
// words for what it will do next, or a report.
import { registerHooks } from 'node:module'
import { parentPort, workerData } from 'node:worker_threads'

// The source imports its version by name, which only a bundler can.
registerHooks({
  load: (url, context, next) =>
    url === new URL('../../package.json', import.meta.url).href
      ? { format: 'module', source: "export const version = '0'", shortCircuit: true }
      : next(url, context),
})

const { jobs, home, options } = workerData
const { Store } = await import('../../src/main/store/store.ts')
const store = new Store(home, 100)
const tell = (message) => parentPort.postMessage(message)
for (const job of jobs) await (await import(`./${job}-job.ts`)).default(options, { home, store }, tell)
store.close()
parentPort.postMessage('done')
