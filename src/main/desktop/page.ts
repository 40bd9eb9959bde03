// The page has a scheme of its own, because one loaded from file: could read any file of the user's.
import { pathToFileURL } from 'node:url'
import { app, net, protocol } from 'electron'
import { fileAt } from './trust.ts'

const SCHEME = 'sluice'

/** In development electron-vite serves the page, with hot reload. */
export const PAGE_URL = `${(!app.isPackaged && process.env.ELECTRON_RENDERER_URL) || `${SCHEME}://app`}/`

/** Must come before the app is ready. */
export function declarePageScheme(): void {
  protocol.registerSchemesAsPrivileged([
    { scheme: SCHEME, privileges: { standard: true, secure: true, supportFetchAPI: true } },
  ])
}

export function servePage(folder: string): void {
  protocol.handle(SCHEME, (request) => {
    const { host, pathname } = new URL(request.url)
    const file = host === 'app' && fileAt(folder, pathname)
    return file ? net.fetch(pathToFileURL(file).href) : new Response(null, { status: 404 })
  })
}
