import { join } from 'node:path'

/** Where the parts of the build are. Only an entry file knows: shared code lands in other folders. */
export interface Installation {
  launcher: string
  cli: string
  diffWorker: string
  shareWorker: string
  storeWorker: string
  clientsWorker: string
  replayWorker: string
  mocksWorker: string
  gatewayWorker: string
  tokensWorker: string
  hookWorker: string
  luaWorker: string
  demoClient: string
  demoServer: string
  preload: string
  renderer: string
  resources: string
}

const ARCHIVE = /([\\/]app\.asar)(?:\.unpacked)?(?=[\\/]out[\\/]main$)/

/**
 * In the desktop package, what the window loads is in Electron's archive. What a worker or another process runs is
 * unpacked beside it, where the launcher can see it and any Node can run it.
 */
export function installationAt(entryFolder: string): Installation {
  const packed = entryFolder.replace(ARCHIVE, '$1')
  const unpacked = entryFolder.replace(ARCHIVE, '$1.unpacked')
  return {
    launcher: join(unpacked, '../../bin/sluice.js'),
    cli: join(unpacked, 'cli.js'),
    diffWorker: join(unpacked, 'diff-worker.js'),
    shareWorker: join(unpacked, 'share-worker.js'),
    storeWorker: join(unpacked, 'store-worker.js'),
    clientsWorker: join(unpacked, 'clients-worker.js'),
    replayWorker: join(unpacked, 'replay-worker.js'),
    mocksWorker: join(unpacked, 'mocks-worker.js'),
    gatewayWorker: join(unpacked, 'gateway-worker.js'),
    tokensWorker: join(unpacked, 'tokens-worker.js'),
    hookWorker: join(unpacked, 'hook-worker.js'),
    luaWorker: join(unpacked, 'lua-worker.js'),
    demoClient: join(unpacked, 'demo-client.js'),
    demoServer: join(unpacked, 'demo-server.js'),
    preload: join(packed, '../preload/index.cjs'),
    renderer: join(packed, '../renderer'),
    resources: join(unpacked, '../../resources'),
  }
}

/** Electron may not tell a worker its version, by which the state store and child processes know where they run. */
export function adoptElectronVersion(electron: string | undefined): void {
  if (electron && !process.versions.electron)
    Reflect.defineProperty(process.versions, 'electron', { value: electron })
}

/** The variables that make `process.execPath` behave as Node. */
export const runAsNode = (): Record<string, string> =>
  process.versions.electron ? { ELECTRON_RUN_AS_NODE: '1' } : {}
