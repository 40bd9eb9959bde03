// The loopback page that the browser comes back to after signing in. Sign-ins of any process may need one fixed port:
// whichever has it sends the browser on to the others, which take the port over when it is free.
import { createHash } from 'node:crypto'
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { createServer, type RequestListener } from 'node:http'
import { join } from 'node:path'
import { listen } from '../system/addresses.ts'
import { replaceFile } from '../system/files.ts'
import { oauthFolder } from '../system/home.ts'
import { isToken, newToken } from '../system/tokens.ts'

export const SIGN_IN_MS = 5 * 60_000
const TAKE_OVER_MS = 50
const HOST = '127.0.0.1'

export interface Callback {
  port: number
  /** Only a visit that repeats this counts. */
  state: string
  /** The visit's query, and a way to tell the user how it ended. */
  visited: Promise<{ query: URLSearchParams; answer(text: string): void }>
  close(): void
}

export const callbackUrl = (port: number): string => `http://${HOST}:${port}/callback`

/** A file for each sign-in that waits on a fixed port. It holds the port on which that one listens by itself. */
function waitingOn(home: string, port: number) {
  const folder = join(oauthFolder(home), `callback-${port}`)
  const fileOf = (state: string) => join(folder, createHash('sha256').update(state).digest('hex'))
  return {
    add: (state: string, own: number) => replaceFile(fileOf(state), String(own)),
    remove: (state: string) => rmSync(fileOf(state), { force: true }),
    portOf(state: string): number | undefined {
      try {
        return Number(readFileSync(fileOf(state), 'utf8')) || undefined
      } catch {
        return undefined
      }
    },
    /** Forgets those that were killed. */
    hasOthers(state: string): boolean {
      const others = readdirSync(folder)
        .map((name) => join(folder, name))
        .filter((file) => file !== fileOf(state))
      const old = others.filter(
        (file) => (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) < Date.now() - SIGN_IN_MS,
      )
      for (const file of old) rmSync(file, { force: true })
      return others.length > old.length
    },
  }
}

/** With `fixedPort` 0, any free port will do. */
export async function openCallback(home: string, fixedPort: number): Promise<Callback> {
  const state = newToken()
  const waiting = waitingOn(home, fixedPort)
  let onVisit: (visit: Awaited<Callback['visited']>) => void
  const visited: Callback['visited'] = new Promise((resolve) => (onVisit = resolve))
  const serve: RequestListener = ({ url = '', socket }, response) => {
    const [path, search] = url.split('?')
    const query = new URLSearchParams(search)
    const headers = {
      'content-type': 'text/plain; charset=utf-8',
      'x-content-type-options': 'nosniff',
      connection: 'close',
    }
    const answer = (text: string, status = 200) => void response.writeHead(status, headers).end(text + '\n')
    const given = path === '/callback' ? query.get('state') : null
    if (isToken(given, state)) return onVisit({ query, answer })
    const other = given !== null && socket.localPort === fixedPort && waiting.portOf(given)
    if (other)
      response.writeHead(302, { ...headers, location: `${callbackUrl(other)}?${query.toString()}` }).end()
    else answer('This is not the sign-in that Sluice is waiting for.', 400)
  }

  const own = createServer(serve)
  const servers = [own]
  let retry: NodeJS.Timeout | undefined
  let isClosed = false
  const close = () => {
    isClosed = true
    clearTimeout(retry)
    for (const server of servers.splice(0)) {
      server.close()
      setTimeout(() => server.closeAllConnections(), 1000).unref()
    }
    if (fixedPort !== 0) waiting.remove(state)
  }
  const take = async () => {
    const server = createServer(serve)
    await listen(server, HOST, fixedPort)
    servers.push(server)
    if (isClosed) close()
  }
  const takeLater = () => {
    if (!isClosed) retry = setTimeout(() => void take().catch(takeLater), TAKE_OVER_MS)
  }

  const ownPort = await listen(own, HOST, 0)
  if (fixedPort === 0) return { port: ownPort, state, visited, close }
  try {
    waiting.add(state, ownPort)
    // With no other in sight, one may have ended just now.
    await take().catch(() => (waiting.hasOthers(state) ? takeLater() : take()))
  } catch (error) {
    close()
    throw error
  }
  return { port: fixedPort, state, visited, close }
}
