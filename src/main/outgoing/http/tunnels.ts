// Opens what a program sends through CONNECT. mockttp's server ends TLS, and tells HTTP/1, HTTP/2 and the rest apart.
// Its rules are not used: they hold whole bodies, print to stdout, and come with a port on every interface.
import type { IncomingMessage } from 'node:http'
import type { Server, Socket } from 'node:net'
import { TLSSocket, type SecureContext } from 'node:tls'
import { createComboServer } from 'mockttp/dist/server/http-combo-server'
import { LastTunnelAddress } from 'mockttp/dist/util/socket-extensions'
import { messageOf } from '../../../shared/errors.ts'
import { targetOf } from '../../../shared/outgoing/protocols.ts'
import type { Authority } from './authority.ts'
import { destinationOf, isCancelled, type Destination, type Run } from './call.ts'
import { contextFor, needsOwnCertificate } from './certificate.ts'
import { SERVER_LIMITS } from './headers.ts'
import { passUnknown, upgrade, watchSilence } from './passage.ts'
import { serve } from './serve.ts'

const TLS_HANDSHAKE = 0x16

/** mockttp carries the address from a tunnel to the TLS socket within it. */
type Tunnel = Socket & {
  [LastTunnelAddress]?: string
  encrypted?: boolean
  servername?: string | false | null
}

/** Undefined for the socket of an HTTP/2 request that has closed, which is only a stand-in. */
function destinationIn(given: Tunnel & { stream?: Tunnel }): Destination | undefined {
  // For HTTP/2, Node may have wrapped the socket in another.
  const socket = given.stream ?? given
  const address = socket[LastTunnelAddress]
  if (!address) return undefined
  const { host, port } = destinationOf(new URL(`http://${address}`))
  return { host, port, isSecure: socket.encrypted === true, servername: socket.servername || undefined }
}

function withDestination(socket: Socket, work: (to: Destination) => void): void {
  const to = destinationIn(socket)
  if (to) work(to)
  else socket.destroy()
}

export class Tunnels {
  readonly #run: Run
  readonly #authority: Authority
  #plain: Promise<Server> | undefined
  /** Apart, because it first has to make a key. */
  #secure: Promise<Server> | undefined

  constructor(run: Run, authority: Authority) {
    this.#run = run
    this.#authority = authority
  }

  accept(socket: Tunnel, to: Destination): void {
    socket[LastTunnelAddress] = targetOf(to)
    watchSilence(this.#run, to, socket)
    socket.once('readable', () => {
      const first = socket.read() as Buffer | null
      if (!first) return void socket.destroy()
      socket.unshift(first)
      this.#open(socket, to, first[0] === TLS_HANDSHAKE).catch((error: unknown) => {
        this.#run.tap.warn(`A connection to ${targetOf(to)} could not be read: ${messageOf(error)}.`)
        socket.destroy()
      })
    })
  }

  async #open(socket: Tunnel, to: Destination, isTls: boolean): Promise<void> {
    const isOurs = isTls && needsOwnCertificate(to.host)
    const server = await (isTls && !isOurs
      ? (this.#secure ??= this.#server(this.#authority))
      : (this.#plain ??= this.#server(undefined)))
    const inner = isOurs ? await this.#decrypted(socket, to) : socket
    if (inner && !inner.destroyed) server.emit('connection', inner)
  }

  async #decrypted(socket: Socket, to: Destination): Promise<Tunnel | undefined> {
    // Through a proxy, some of Node's agents check an address's certificate for `localhost`.
    const secureContext = await contextFor([to.host, 'localhost'], this.#authority)
    if (socket.destroyed) return undefined
    socket.allowHalfOpen = false
    const inner: Tunnel = new TLSSocket(socket, {
      isServer: true,
      secureContext,
      ALPNProtocols: ['h2', 'http/1.1'],
      // A program may connect to an address, and ask for a name.
      SNICallback: (name, done: (error: Error | null, context?: SecureContext) => void) =>
        void contextFor([name, to.host], this.#authority).then((context) => done(null, context), done),
    })
    inner[LastTunnelAddress] = targetOf(to)
    return new Promise((resolve) => {
      const failed = () => {
        this.#distrusted()
        inner.destroy()
        resolve(undefined)
      }
      this.#run.track(inner).once('error', failed).once('close', failed)
      inner.once('secure', () => {
        this.#secured(inner.off('error', failed).off('close', failed))
        resolve(inner)
      })
    })
  }

  #secured(socket: Tunnel): void {
    const protocol = 'alpnProtocol' in socket ? String(socket.alpnProtocol) : ''
    if (!/^(?:h2|http.1\.1)$/.test(protocol))
      withDestination(socket, (to) => watchSilence(this.#run, to, socket))
  }

  #distrusted(): void {
    this.#run.tap.warn(
      "The program broke off a TLS handshake. If it names its own authorities or pins a certificate, it cannot trust Sluice's: see docs/reference/outgoing-http.md.",
    )
  }

  async #server(https: Authority | undefined): Promise<Server> {
    const run = this.#run
    const passOn = (socket: Socket) => withDestination(socket, (to) => passUnknown(run, to, socket))
    const server = await createComboServer({
      debug: false,
      https,
      http2: true,
      socks: false,
      passthroughUnknownProtocols: true,
      keyLogStream: undefined,
      requestListener(request, response) {
        // Its reset came with its head. Writing to it would throw, and end the process.
        if (isCancelled(request)) return
        if (/^100-continue$/i.test(request.headers.expect ?? '')) response.writeContinue()
        withDestination(request.socket, (to) => void serve(run, to, request, response))
      },
      tlsClientErrorListener: () => {},
      tlsPassthroughListener: passOn,
      rawPassthroughListener: passOn,
    })
    // mockttp takes no options for its server of HTTP/1.
    if ('_httpServer' in server) Object.assign(server._httpServer as object, SERVER_LIMITS)
    // Its own listener prints to stdout, which may be an MCP server's.
    server.removeAllListeners('tlsClientError').on('tlsClientError', () => this.#distrusted())
    // It would open a tunnel within a tunnel, to an address that nothing has checked.
    server.removeAllListeners('connect')
    server.on('secureConnection', (socket: Socket) => this.#secured(run.track(socket)))
    server.on('upgrade', (request: IncomingMessage, socket: Socket, early: Buffer) =>
      withDestination(socket, (to) =>
        upgrade(run, to, request, early, () => server.emit('connection', socket)),
      ),
    )
    return server
  }
}
