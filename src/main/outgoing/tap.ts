// What stands between a program and its services: who hears of each call, and who may answer it.
import type { Socket } from 'node:net'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { Protocol, TcpService } from '../../shared/outgoing/protocols.ts'

/** What a database says of itself, such as its version. Never anything of a login. */
export type Facts = Record<string, string>

/**
 * Hears of the calls that reach a real service. Passwords, logins and the values of credential headers never come
 * here. All else is exact.
 */
export interface Witness {
  /**
   * Told before the request is passed on, with as much of it as is known. What it gives takes the whole exchange,
   * once, before the end of the response is passed on or when the connection ends.
   */
  begin(exchange: Exchange): (whole: Exchange) => void
  learn?(service: TcpService, facts: Facts): void
}

/** A mock file, which answers in the services' place. */
export interface Mocks {
  /** A miss goes to the real service. */
  readonly fallsBack: boolean
  /** The next entry for this call, which counts as replayed. One that was cut takes its turn, but is not given. */
  take<Of extends Protocol>(call: Exchange<Of>): Exchange<Of> | undefined
  /** Counts the call as missed, and gives the words to fail it with. */
  miss(call: Exchange): string
  /** A call that has missed could not be sent to the real service after all. `why` is a sentence. */
  strand(call: Exchange, why: string): void
  /**
   * An entry that was taken cannot answer, so it counts as missed instead. Gives the words to fail its call with.
   * `why` is a clause.
   */
  reject(entry: Exchange, why: string): string
  /** All that could answer for this service, in the file's order. Looking counts nothing. */
  entries<Of extends Protocol>(protocol: Of, target: string): Exchange<Of>[]
  factsOf(service: TcpService): Facts
}

/** Makes once what all the connections to one service share during a run. */
export function perService<Shared>(
  make: (mocks: Mocks, target: string) => Shared,
): (mocks: Mocks, target: string) => Shared {
  const made = new WeakMap<Mocks, Map<string, Shared>>()
  return (mocks, target) => {
    const byTarget = made.get(mocks) ?? new Map<string, Shared>()
    const shared = byTarget.get(target) ?? make(mocks, target)
    made.set(mocks, byTarget.set(target, shared))
    return shared
  }
}

export interface Tap {
  witness?: Witness
  mocks?: Mocks
  /** For what the user should know, such as a client that insists on TLS. Each message is shown once. */
  warn(message: string): void
}

/** A program's connection to one of Sluice's database ports. */
export interface Line {
  client: Socket
  service: TcpService
  target: string
  tap: Tap
  /** Opens a connection to the real service. It is destroyed when Sluice stops listening. */
  connect(): Promise<Socket>
}

/** Serves one connection. If it throws, the connection is dropped and the user is told. */
export type LineServer = (line: Line) => Promise<void> | void

/** How one protocol's calls are compared and cleaned. It loads no proxy. */
export interface Dialect<Call extends Exchange> {
  /** Equal for calls that one entry answers. It is given calls without their secrets. */
  keyOf(call: Call): string
  /** Without likely secrets, in request and response. Doing it twice changes nothing more. */
  withoutSecrets(exchange: Call): Call
}
