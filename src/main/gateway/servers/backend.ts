// One server as one of the gateway's clients reaches it. Values are JSON text of neither era.
import type { Item, ListKind } from '../../../shared/catalogue.ts'
import { VERSION } from '../../system/version.ts'

/** Who a server is told that its client is, if that has not said. */
export const OWN_INFO = JSON.stringify({ name: 'Sluice gateway', version: VERSION })

export type Outcome = { result: string } | { error: string }

/** The client's request on whose behalf a server is asked. */
export interface Caller {
  signal: AbortSignal
  /** Nests what is sent under that request in the recording. */
  mark: string | undefined
  /** What the client declared that it can do. */
  capabilities: string
  /** Puts the server's sampling, elicitation or roots request to the client. */
  ask(method: string, params: string, signal: AbortSignal): Promise<Outcome>
  /** Takes the params of a progress notification, without their token. Absent if the client wants none. */
  onProgress?(params: string): void
  /** The call began or ceased to wait for a person: at a hold, or on `ask`. */
  onWaiting?(isWaiting: boolean): void
}

/** The client whose connections these are. */
export interface Owner {
  /** The id of its session with the gateway. */
  session: string
  /** Its `clientInfo` and capabilities, as last heard. A server that was opened before there was any `info` is started anew. */
  introduction(): { info: string | undefined; capabilities: string }
  /** For a server's request that no call of the client's caused. */
  ask: Caller['ask']
  /** A list changed, so its cache is gone. Also when a failed server is back. */
  onListChanged(server: string, kind: ListKind): void
  /** Any other notification of a server's, such as a log message or an updated resource. */
  onNotification(server: string, method: string, params: string): void
}

export interface About {
  instructions: string | null
  capabilities: string
  serverInfo: string | undefined
}

/** Each method opens the connection if need be, and rejects with the reason if the server fails or hangs. */
export interface Backend {
  readonly name: string
  about(signal?: AbortSignal): Promise<About>
  /** All pages, without the tools that `allowedTools` or a policy hides. The same array until the list changes. */
  list(kind: ListKind, signal?: AbortSignal): Promise<Item[]>
  /** Passes policy, and follows the server's rounds to the end. A tool outside `allowedTools` is refused. */
  request(method: string, params: string, caller: Caller): Promise<Outcome>
  /** Tells the server, if it is connected, that the client's roots have changed. */
  rootsChanged?(): void
}

/** What the clients of one gateway share: each server's policy and settings, but no connection. */
export interface Fleet {
  /** Whether any of its servers has one. */
  hasPolicy: () => boolean
  /** In the config's order. Nothing is started until it is used. */
  backendsFor(owner: Owner): { backends: Backend[]; close: () => Promise<void> }
  close(): Promise<void>
}
