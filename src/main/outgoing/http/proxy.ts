// The port that a program's proxy variables name. It is on loopback and asks for a password that is new for each
// run, which keeps out web pages and other users. What reads the calls is loaded with the first of them.
import { randomBytes } from 'node:crypto'
import { createServer as createHttpServer, STATUS_CODES, type IncomingMessage } from 'node:http'
import type { Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { listen } from '../../system/addresses.ts'
import { isToken } from '../../system/tokens.ts'
import type { Tap } from '../tap.ts'
import { authorityOf } from './authority.ts'
import { destinationOf, type Destination, type Run } from './call.ts'
import { SERVER_LIMITS } from './headers.ts'
import { nodeVariables } from './node-preload.ts'
import { trustFor } from './trust.ts'
import type { Tunnels } from './tunnels.ts'
import { proxyVariables } from './variables.ts'

const USER = 'sluice'

export interface ProxyOptions {
  home: string
  /** The variables that the program would have had. */
  env: NodeJS.ProcessEnv
  command?: readonly string[]
}

const refusal = (status: 400 | 407) =>
  `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${status === 407 ? 'Proxy-Authenticate: Basic realm="Sluice"\r\n' : ''}Connection: close\r\nContent-Length: 0\r\n\r\n`

async function filesFor({ home, env, command = [] }: ProxyOptions) {
  try {
    const authority = await authorityOf(home)
    return {
      authority,
      trust: trustFor(home, env, authority.cert),
      forNode: nodeVariables(home, env, command),
    }
  } catch (error) {
    throw new UserError(`Cannot keep the certificates for outgoing calls in ${home}: ${messageOf(error)}.`)
  }
}

export async function openProxy(
  tap: Tap,
  options: ProxyOptions,
): Promise<{ env: Record<string, string>; close(): Promise<void> }> {
  const { env } = options
  const { authority, trust, forNode } = await filesFor(options)
  const login = `${USER}:${randomBytes(16).toString('hex')}`
  const expected = Buffer.from(login).toString('base64')
  const sockets = new Set<Duplex>()
  let [isClosed, hasAdmitted, hasRefused] = [false, false, false]
  const run: Run = {
    tap: { ...tap, warn: (message) => isClosed || tap.warn(message) },
    env,
    trust,
    unfinished: new Set(),
    track(socket) {
      if (sockets.has(socket)) return socket
      // A tunnel has many layers listening, and Node's warning of that would land in the server's stderr.
      socket.setMaxListeners(0)
      sockets.add(socket.on('error', () => {}).once('close', () => sockets.delete(socket)))
      return isClosed ? socket.destroy() : socket
    },
  }

  /** Does the work if the request is one for this proxy, and refuses it otherwise. */
  function admit(request: IncomingMessage, work: (to: Destination) => Promise<void>): void {
    const { method, url = '', headers, socket } = request
    const address = method === 'CONNECT' ? `http://${url}` : url
    const given = /^basic +(\S+)$/i.exec(headers['proxy-authorization'] ?? '')?.[1] ?? ''
    if (!/^(?:http|ws)s?:\/\//i.test(address) || !URL.canParse(address)) socket.resume().end(refusal(400))
    else if (!isToken(given, expected)) {
      hasRefused = true
      socket.resume().end(refusal(407))
    } else {
      hasAdmitted = true
      work(destinationOf(new URL(address))).catch((error: unknown) => {
        run.tap.warn(`An outgoing call could not be passed on: ${messageOf(error)}.`)
        socket.destroy()
      })
    }
  }
  let tunnels: Promise<Tunnels> | undefined

  const server = createHttpServer({ ...SERVER_LIMITS, requireHostHeader: false })
  server.on('connection', (socket) => run.track(socket))
  for (const event of ['request', 'checkExpectation'] as const)
    server.on(event, (request, response) =>
      admit(request, async (to) => {
        const { serve } = await import('./serve.ts')
        if (!request.socket.destroyed) await serve(run, to, request, response)
      }),
    )
  server.on('upgrade', (request, socket, early) =>
    admit(request, async (to) => {
      const { upgrade } = await import('./passage.ts')
      upgrade(run, to, request, early, () => server.emit('connection', socket))
    }),
  )
  server.on('connect', (request, socket: Socket, early) =>
    admit(request, async (to) => {
      const opener = await (tunnels ??= import('./tunnels.ts').then(
        ({ Tunnels }) => new Tunnels(run, authority),
      ))
      if (socket.destroyed) return
      if (early.length > 0) socket.unshift(early)
      socket.write('HTTP/1.1 200 Connection established\r\n\r\n')
      opener.accept(socket, to)
    }),
  )
  const port = await listen(server, '127.0.0.1', 0)
  server.on('error', (error) => run.tap.warn(`The proxy for outgoing calls failed: ${messageOf(error)}.`))

  return {
    env: { ...proxyVariables(`http://${login}@127.0.0.1:${port}`, env), ...trust.variables, ...forNode },
    async close() {
      // Only now, since a client may ask without it first, and come again.
      if (hasRefused && !hasAdmitted)
        run.tap.warn('The proxy refused a program that did not send the password in its proxy variables.')
      for (const finish of run.unfinished) finish()
      isClosed = true
      for (const socket of sockets) socket.destroy()
      await new Promise((closed) => server.close(closed))
    },
  }
}
