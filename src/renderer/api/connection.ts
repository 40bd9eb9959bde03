// The one way to the service: the preload's bridge on the desktop, a WebSocket in a browser.
import { create } from 'zustand'
import type { Batch } from '../../shared/api.ts'
import { UserError } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import {
  LARGEST_REQUEST_BYTES,
  RpcClient,
  type DesktopBridge,
  type RpcMessage,
  type RpcRequest,
} from '../../shared/rpc.ts'

declare global {
  interface Window {
    sluice?: DesktopBridge
  }
}

const TOKEN_KEY = 'sluice.token'
const FIRST_RETRY_MS = 250
const LONGEST_RETRY_MS = 5000

export const useConnection = create<{
  status: 'connecting' | 'connected' | 'disconnected' | 'no-token'
  /** Rises whenever what was read before may be out of date. */
  epoch: number
}>(() => ({ status: 'connecting', epoch: 0 }))

const unreachable = () => new UserError('Sluice is not reachable.', 'unavailable')

let socket: WebSocket | undefined
let retryTimer: number | undefined
let retryMs = FIRST_RETRY_MS

function send(request: RpcRequest): void {
  if (window.sluice) return window.sluice.send(request)
  if (socket?.readyState !== WebSocket.OPEN) throw unreachable()
  const text = JSON.stringify(request)
  // The service would hang up.
  if (new TextEncoder().encode(text).length > LARGEST_REQUEST_BYTES)
    throw new UserError(
      `From a browser Sluice takes at most ${formatBytes(LARGEST_REQUEST_BYTES)} at once. Use the desktop app, or another editor for a file.`,
    )
  socket.send(text)
}

export const rpc = new RpcClient(send)

const beginEpoch = () => useConnection.setState(({ epoch }) => ({ status: 'connected', epoch: epoch + 1 }))

/** Moves the token out of the address, where it would reach the history and screenshots. */
function takeToken(): string | null {
  const address = new URL(location.href)
  const given = address.searchParams.get('token')
  if (given) {
    localStorage.setItem(TOKEN_KEY, given)
    address.searchParams.delete('token')
    history.replaceState(null, '', address)
  }
  return localStorage.getItem(TOKEN_KEY)
}

export function openSocket(): void {
  if (socket) return
  clearTimeout(retryTimer)
  const token = takeToken()
  if (token === null) return useConnection.setState({ status: 'no-token' })
  socket = new WebSocket(`${location.origin.replace(/^http/, 'ws')}/api?token=${encodeURIComponent(token)}`)
  socket.onopen = () => {
    retryMs = FIRST_RETRY_MS
    beginEpoch()
  }
  socket.onmessage = ({ data }: MessageEvent<string>) => rpc.receive(JSON.parse(data) as RpcMessage)
  socket.onclose = () => {
    socket = undefined
    useConnection.setState({ status: 'disconnected' })
    rpc.failAll(unreachable())
    retryTimer = setTimeout(openSocket, retryMs)
    retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)
  }
}

export function connect(): void {
  rpc.listen(({ event }) => {
    if (event === 'reset') beginEpoch()
  })
  if (!window.sluice) return openSocket()
  window.sluice.listen((message) => rpc.receive(message))
  beginEpoch()
}

/** Calls back on each connection, and when the store is replaced. Returns what stops it. */
export const onEpoch = (listener: () => void) =>
  useConnection.subscribe((now, before) => {
    if (now.epoch !== before.epoch) listener()
  })

export const onBatch = (listener: (batch: Batch) => void) =>
  rpc.listen((message) => {
    if (message.event === 'batch') listener(message.data)
  })

/** A batch may leave out calls in a burst, but never their session. A gateway's includes those behind it. */
export const touchesSession = (batch: Batch, session: string): boolean =>
  batch.sessions.some(({ id, behind }) => id === session || behind === session) ||
  batch.calls.some((call) => call.session === session)

/** A failure while disconnected needs no message of its own: the banner explains it. */
export const isConnected = (): boolean => useConnection.getState().status === 'connected'
