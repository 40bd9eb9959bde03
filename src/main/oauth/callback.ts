// The loopback page that the browser comes back to after signing in.
import { createServer } from 'node:http'
import { listen } from '../system/addresses.ts'
import { isToken, newToken } from '../system/tokens.ts'

export interface Callback {
  port: number
  /** Only a visit that repeats this counts. */
  state: string
  /** The visit's query, and a way to tell the user how it ended. */
  visited: Promise<{ query: URLSearchParams; answer(text: string): void }>
  close(): void
}

export const callbackUrl = (port: number): string => `http://127.0.0.1:${port}/callback`

export async function openCallback(port: number): Promise<Callback> {
  const state = newToken()
  const server = createServer()
  const visited: Callback['visited'] = new Promise((resolve) => {
    server.on('request', ({ url = '' }, response) => {
      const [path, search] = url.split('?')
      const query = new URLSearchParams(search)
      const headers = {
        'content-type': 'text/plain; charset=utf-8',
        'x-content-type-options': 'nosniff',
        connection: 'close',
      }
      const answer = (text: string, status = 200) => void response.writeHead(status, headers).end(text + '\n')
      if (path === '/callback' && isToken(query.get('state'), state)) resolve({ query, answer })
      else answer('This is not the sign-in that Sluice is waiting for.', 400)
    })
  })
  return {
    port: await listen(server, '127.0.0.1', port),
    state,
    visited,
    close() {
      server.close()
      setTimeout(() => server.closeAllConnections(), 1000).unref()
    },
  }
}
