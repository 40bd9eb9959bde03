// The servers, which the rail needs on every screen, and what the user has chosen among them.
import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import { plural } from '../../shared/format.ts'
import type { PendingChange, ServerDetail, ServerRow } from '../../shared/servers.ts'
import { coalesce } from '../api/coalesce.ts'
import { isConnected, onBatch, onEpoch, rpc } from '../api/connection.ts'
import { sleep } from '../api/sleep.ts'
import { attempt, showToast } from '../state/toast.ts'

export const TABS = {
  tools: 'Tools',
  resources: 'Resources',
  resourceTemplates: 'Templates',
  prompts: 'Prompts',
  about: 'About',
  changes: 'Changes',
}
export type Tab = keyof typeof TABS

/** A command or a proxy may change what is accepted, and a burst of calls may hide a listing. */
const REFRESH_MS = 5000
const DESCRIBES_SERVER = /\/list$|^initialize$|^server\/discover$/
const PAUSE_MS = 250

interface Servers {
  /** Null until the first list arrives. */
  servers: ServerRow[] | null
  error: string | undefined
  /** Of the server that was chosen, or that was first when the screen opened. */
  name: string | null
  source: string | undefined
  detail: ServerDetail | undefined
  detailError: string | undefined
  isRevealed: boolean
  tab: Tab
  search: string
  /** The name of the selected tool, resource or prompt. */
  item: string | null
}

const UNCHOSEN = {
  source: undefined,
  detail: undefined,
  detailError: undefined,
  isRevealed: false,
  search: '',
  item: null,
}

export const useServers = create<Servers>(() => ({
  servers: null,
  error: undefined,
  name: null,
  tab: 'tools',
  ...UNCHOSEN,
}))

let isShown = false

/** Keeps the old object where nothing differs, so that nothing is drawn or counted again. */
const unlessSame = <T>(old: T, fresh: T): T => (JSON.stringify(old) === JSON.stringify(fresh) ? old : fresh)

const loadDetail = coalesce(async () => {
  const { name, source, isRevealed, servers } = useServers.getState()
  if (!isShown || name === null) return
  const isWanted = (now = useServers.getState()) => now.name === name && now.source === source
  const sources = servers?.find((server) => server.name === name)?.sources
  try {
    const known = sources?.find((each) => each.source === source)?.source
    const fresh = await rpc.call('servers.get', { server: name, source: known, reveal: isRevealed })
    if (isWanted())
      useServers.setState(({ detail }) => ({ detail: unlessSame(detail, fresh), detailError: undefined }))
  } catch (error) {
    if (isWanted() && isConnected()) useServers.setState({ detail: undefined, detailError: messageOf(error) })
  }
})

export const refreshServers = coalesce(async () => {
  try {
    const fresh = await rpc.call('servers.list', {})
    useServers.setState(({ servers }) => ({ servers: unlessSame(servers, fresh), error: undefined }))
    const { name } = useServers.getState()
    if (isShown && !fresh.some((server) => server.name === name))
      chooseServer((fresh.find(({ tools }) => tools !== null) ?? fresh[0])?.name ?? null)
    else loadDetail()
  } catch (error) {
    if (isConnected()) useServers.setState({ error: messageOf(error) })
  }
  await sleep(PAUSE_MS)
})

export function chooseServer(name: string | null, source?: string): void {
  const now = useServers.getState()
  if (now.name === name && now.source === source) return
  useServers.setState({ ...UNCHOSEN, name, source })
  loadDetail()
}

export const showTab = (tab: Tab) => useServers.setState({ tab, item: null, search: '' })

export function reveal(isRevealed: boolean): void {
  useServers.setState({ isRevealed })
  loadDetail()
}

/** Catalogues are loaded only while the screen is open. Gives what ends that. */
export function watchCatalogues(): () => void {
  isShown = true
  refreshServers()
  return () => {
    isShown = false
    if (useServers.getState().isRevealed) useServers.setState({ isRevealed: false, detail: undefined })
  }
}

export function accept(changes: PendingChange[]): void {
  const { name: server, detail } = useServers.getState()
  if (server === null) return
  const stamps = changes.map(({ stamp }) => stamp)
  attempt(
    rpc
      .call('servers.accept', { server, source: detail?.source, stamps })
      .then(() => showToast(`Accepted ${plural(changes.length, 'change')}`))
      .finally(refreshServers),
  )
}

export const useChangeCount = (): number =>
  useServers(({ servers }) => servers?.reduce((sum, { changes }) => sum + changes, 0) ?? 0)

export function syncServers(): void {
  onEpoch(refreshServers)
  onBatch(({ calls, sessions, removedSessions }) => {
    const isNews =
      removedSessions.length > 0 || sessions.some(({ ending, calls: count }) => ending || count === 0)
    if (isNews || calls.some(({ method }) => DESCRIBES_SERVER.test(method))) refreshServers()
  })
  setInterval(() => isConnected() && refreshServers(), REFRESH_MS)
}
