// What a client sends first. Offers of encryption are declined, since Sluice could not read the rest.
import type { Socket } from 'node:net'
import { isLoopback } from '../../system/addresses.ts'
import type { Line } from '../tap.ts'
import { readReport } from './answers.ts'

const CANCEL = 80_877_102
const OFFERS = new Set([80_877_103, 80_877_104])
const TLS_HANDSHAKE = 0x16
/** PostgreSQL's own limit. */
const LARGEST_OPENING = 10_000

export interface Opening {
  kind: 'startup' | 'cancel' | 'unknown'
  bytes: Buffer
  minorVersion: number
  /** The client would rather have had encryption. */
  wasDeclined?: boolean
  options: Map<string, string>
}

export const databaseOf = ({ options }: Opening): string | undefined =>
  options.get('database') || options.get('user')

/** Fewer bytes, if the connection ends first. */
function take(socket: Socket, length: number): Promise<Buffer> {
  return new Promise((resolve) => {
    const look = () => {
      const bytes = socket.read(length) as Buffer | null
      if (!bytes && !socket.destroyed) return
      socket.off('readable', look).off('close', look)
      resolve(bytes ?? Buffer.alloc(0))
    }
    socket.on('readable', look).on('close', look)
    look()
  })
}

function optionsFrom(bytes: Buffer): Map<string, string> {
  const words = bytes.toString().split('\0')
  return new Map(words.flatMap((name, at) => (at % 2 === 0 && name ? [[name, words[at + 1] ?? '']] : [])))
}

/** Undefined if the client has gone, or cannot be served. */
export async function readOpening({ client, tap, service }: Line): Promise<Opening | undefined> {
  for (let offers = 0; ; offers++) {
    const head = await take(client, 8)
    if (head[0] === TLS_HANDSHAKE || (head.length === 0 && offers > 0))
      tap.warn(
        `postgres: A client on port ${service.listenPort} insists on TLS or GSS encryption, which Sluice cannot read. Connect with sslmode=disable or sslmode=prefer.`,
      )
    if (head[0] === TLS_HANDSHAKE || head.length < 8) return undefined
    const [size, code] = [head.readUInt32BE(), head.readUInt32BE(4)]
    if (size === 8 && OFFERS.has(code) && offers < OFFERS.size) {
      client.write('N')
      continue
    }
    const kind = code === CANCEL ? 'cancel' : code >> 16 === 3 ? 'startup' : 'unknown'
    if (kind === 'unknown' || size <= 8 || size > LARGEST_OPENING)
      return { kind: 'unknown', bytes: head, minorVersion: 0, options: new Map() }
    const rest = await take(client, size - 8)
    if (rest.length < size - 8) return undefined
    return {
      kind,
      bytes: Buffer.concat([head, rest]),
      minorVersion: code & 0xffff,
      wasDeclined: offers > 0,
      options: optionsFrom(rest),
    }
  }
}

export function warnIfExposed({ tap, target }: Line, { wasDeclined }: Opening): void {
  if (wasDeclined && !isLoopback(target))
    tap.warn(
      `postgres: The connection to ${target} is not encrypted, since Sluice declines TLS. Reach it through a tunnel.`,
    )
}

/** Takes the error with which a server refused a login. */
export function warnIfTlsIsWanted({ tap, target }: Pick<Line, 'tap' | 'target'>, error: Buffer): void {
  const words = readReport('E', error).message.replaceAll(/"[^"]*"/g, '')
  if (/\b(?:SSL|TLS)\b|encryption|insecure/i.test(words))
    tap.warn(
      `postgres: ${target} refused a login without TLS, which Sluice cannot use. Allow plain connections from this host, or put a TLS tunnel behind Sluice.`,
    )
}
