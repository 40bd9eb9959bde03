import { join } from 'node:path'

/** Where the parts of the build are. Only an entry file knows: shared code lands in other folders. */
export interface Installation {
  launcher: string
  cli: string
  storeWorker: string
  demoClient: string
  demoServer: string
  preload: string
  renderer: string
  resources: string
}

export const installationAt = (entryFolder: string): Installation => ({
  launcher: join(entryFolder, '../../bin/sluice.js'),
  cli: join(entryFolder, 'cli.js'),
  storeWorker: join(entryFolder, 'store-worker.js'),
  demoClient: join(entryFolder, 'demo-client.js'),
  demoServer: join(entryFolder, 'demo-server.js'),
  preload: join(entryFolder, '../preload/index.cjs'),
  renderer: join(entryFolder, '../renderer'),
  resources: join(entryFolder, '../../resources'),
})

/** The variables that make `process.execPath` behave as Node. */
export const runAsNode = (): Record<string, string> =>
  process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {}
