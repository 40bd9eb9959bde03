import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { root, run } from './setup.js'

const DOWNLOAD_MS = 5 * 60_000
const folder = join(root, 'node_modules/electron')

/** Electron's executable if it is here. Importing `electron` would start a download instead. */
export function electronBinary() {
  const pointer = join(folder, 'path.txt')
  const file = existsSync(pointer) ? join(folder, 'dist', readFileSync(pointer, 'utf8')) : undefined
  return file && existsSync(file) ? file : undefined
}

export const hasDisplay = () =>
  process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY)

export function downloadElectron(node) {
  if (!electronBinary()) {
    console.log('Downloading Electron…')
    run(node, [join(folder, 'install.js')], { stdio: 'ignore', timeout: DOWNLOAD_MS })
  }
  return electronBinary()
}
