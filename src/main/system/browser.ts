import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { isLoopback } from './addresses.ts'

/** An opener that has not failed by now has most likely become the browser. */
const SETTLED_MS = 1500

/** A server may name any address to sign in at. Only these are safe to hand to the system. */
export const isSafeToOpen = (url: URL): boolean =>
  url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url.host))

function opener(): string[] {
  if (process.env.BROWSER) return [process.env.BROWSER]
  if (process.platform === 'darwin') return ['/usr/bin/open']
  if (process.platform !== 'win32') return ['xdg-open']
  return [
    join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', 'rundll32.exe'),
    'url.dll,FileProtocolHandler',
  ]
}

/** Gives whether a browser seems to have opened. The libraries for this go through a shell on Windows. */
export function openInBrowser(url: URL): Promise<boolean> {
  if (!isSafeToOpen(url)) return Promise.resolve(false)
  const [file = '', ...args] = opener()
  const env = { ...process.env, ELECTRON_RUN_AS_NODE: undefined }
  return new Promise<boolean>((resolve) => {
    const child = spawn(file, [...args, url.href], { env, stdio: 'ignore', detached: true })
    child.on('error', () => resolve(false)).on('exit', (code) => resolve(code === 0))
    child.unref()
    setTimeout(resolve, SETTLED_MS, true).unref()
  }).catch(() => false)
}
