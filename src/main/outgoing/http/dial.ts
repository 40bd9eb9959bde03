// Connections to a real service, through the user's own proxy where there is one.
import { once } from 'node:events'
import { request as httpRequest, type IncomingMessage } from 'node:http'
import { connect, isIP, type Socket } from 'node:net'
import { unescape } from 'node:querystring'
import tls from 'node:tls'
import { codeOf, messageOf } from '../../../shared/errors.ts'
import { targetOf } from '../../../shared/outgoing/protocols.ts'
import { destinationOf, type Destination, type Run } from './call.ts'
import type { Pairs } from './headers.ts'

/** Node gives up on all of a host's addresses but the last after 250 ms, which is too soon for another continent. */
const SOCKET_OPTIONS = { noDelay: true, autoSelectFamilyAttemptTimeout: 1000 }

class Untrusted extends Error {}

export const loginTo = ({ username, password }: URL): Pairs =>
  username || password
    ? [
        [
          'Proxy-Authorization',
          `Basic ${Buffer.from(unescape(`${username}:${password}`)).toString('base64')}`,
        ],
      ]
    : []

async function secured(run: Run, plain: Socket, to: Destination, protocols: string[]): Promise<Socket> {
  const name = to.servername ?? to.host
  const socket = run.track(
    tls.connect({
      socket: plain,
      host: name,
      servername: isIP(name) ? undefined : name,
      ALPNProtocols: protocols,
      secureContext: run.trust.upstream(),
      rejectUnauthorized: true,
    }),
  )
  await once(socket, 'secureConnect').catch((error: unknown) => {
    plain.destroy()
    throw socket.authorizationError ? new Untrusted(messageOf(error)) : error
  })
  return socket
}

async function tunnelled(run: Run, proxy: URL, to: Destination): Promise<Socket> {
  const socket = await dial(run, destinationOf(proxy), undefined).catch((error: unknown) => {
    throw new Error(`your proxy ${proxy.host} failed with ${codeOf(error) || messageOf(error)}`)
  })
  const request = httpRequest({
    method: 'CONNECT',
    path: targetOf(to),
    headers: { Host: targetOf(to), ...Object.fromEntries(loginTo(proxy)) },
    createConnection: () => socket,
  })
  return new Promise((resolve, reject) => {
    request.on('error', reject).end()
    request.once('connect', ({ statusCode = 0 }: IncomingMessage, _, early: Buffer) => {
      if (early.length > 0) socket.unshift(early)
      if (statusCode >= 200 && statusCode < 300) return resolve(socket)
      socket.destroy()
      reject(new Error(`your proxy ${proxy.host} answered ${statusCode}`))
    })
  })
}

/** `protocols` are offered in the TLS handshake. */
export async function dial(
  run: Run,
  to: Destination,
  proxy: URL | undefined,
  protocols = ['http/1.1'],
): Promise<Socket> {
  const socket = proxy
    ? await tunnelled(run, proxy, to)
    : run.track(connect({ host: to.host, port: to.port, ...SOCKET_OPTIONS }))
  if (!proxy) await once(socket, 'connect')
  return to.isSecure ? secured(run, socket, to, protocols) : socket
}

/** Says why the way to a service failed. Where the program might have fared better alone, the user is told too. */
export function failureOf(run: Run, to: Destination, error: unknown): string {
  const words =
    error instanceof Untrusted
      ? `The certificate of ${targetOf(to)} is not trusted (${error.message}). If it should be, name its authority in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE.`
      : `The connection to ${targetOf(to)} failed (${codeOf(error) || messageOf(error)}).`
  if (!/^E[A-Z_]+$/.test(codeOf(error)) || codeOf(error).startsWith('ERR_')) run.tap.warn(words)
  return words
}
