import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import type { GatewaySetup } from '../../shared/gateway-setup.ts'
import type { GatewayStatus } from '../../shared/gateway.ts'
import { isConnected, onEpoch, rpc } from '../api/connection.ts'
import { sleep } from '../api/sleep.ts'
import { attempt } from '../state/toast.ts'

type Dialog = { kind: 'options' } | { kind: 'snippet' } | { kind: 'tools'; server: string }

export const useGateway = create<{
  /** Both are null until they first arrive. */
  setup: GatewaySetup | null
  status: GatewayStatus | null
  error: string | undefined
  dialog: Dialog | null
}>(() => ({ setup: null, status: null, error: undefined, dialog: null }))

export const showDialog = (dialog: Dialog | null) => useGateway.setState({ dialog })

const showStatus = (status: GatewayStatus) => useGateway.setState({ status })

const loadStatus = () => rpc.call('gateway.status', {}).then(showStatus)

export function loadGateway(): void {
  Promise.all([rpc.call('gatewaySetup.get', {}), loadStatus()]).then(
    ([setup]) => useGateway.setState({ setup, error: undefined }),
    (error: unknown) => {
      if (isConnected()) useGateway.setState({ setup: null, error: messageOf(error) })
    },
  )
}

/** The status tells whether a running gateway is now behind its setup. */
export async function changeSetup(change: Promise<GatewaySetup>): Promise<void> {
  useGateway.setState({ setup: await change })
  await loadStatus()
}

export async function startGateway(): Promise<GatewayStatus> {
  const status = await rpc.call('gateway.start', {})
  // It may have taken a port, or found a mistake in the file.
  loadGateway()
  return status
}

export const survey = (server?: string) => attempt(rpc.call('gateway.survey', { server }))

/** For this long at most, the gateway repeats a server's last failure without trying it. */
const LONGEST_BACKOFF_SECONDS = 30

const problemOf = (server: string) =>
  useGateway.getState().status?.servers.find(({ name }) => name === server)?.problem

/** For a failure whose cause has been put right. */
export async function surveyUntilTried(server: string): Promise<void> {
  const stale = problemOf(server)
  for (let second = 0; second <= LONGEST_BACKOFF_SECONDS; second++) {
    if (!stale || problemOf(server) !== stale) return
    await rpc.call('gateway.survey', { server })
    await sleep(1000)
  }
}

/** Reloads whenever the file or the clients' configs may have changed. Returns what stops it. */
export function followSetup(): () => void {
  loadGateway()
  addEventListener('focus', loadGateway)
  const stops = [
    onEpoch(loadGateway),
    rpc.listen(({ event }) => {
      if (event === 'clients') loadGateway()
    }),
    () => removeEventListener('focus', loadGateway),
  ]
  return () => stops.forEach((stop) => stop())
}

export function syncGateway(): void {
  rpc.listen((message) => {
    if (message.event === 'gateway') showStatus(message.data)
  })
}
