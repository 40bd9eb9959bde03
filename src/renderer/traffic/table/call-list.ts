// The table's window onto the store. Only one page of rows is held, around those on screen.
// `top` says where the reader is; the scrollbar merely mirrors it.
import { create } from 'zustand'
import type { Batch, CallPage, CallQuery } from '../../../shared/api.ts'
import { clamp } from '../../../shared/clamp.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { CallRow } from '../../../shared/model.ts'
import { coalesce } from '../../api/coalesce.ts'
import { isConnected, onBatch, onEpoch, rpc, touchesSession } from '../../api/connection.ts'
import { sleep } from '../../api/sleep.ts'
import { isOpen } from '../status.tsx'
import { selectCall, useView } from '../view.ts'

/** Rows fetched beyond each edge of the screen. */
const MARGIN = 40
const DURATION_REFRESH_MS = 1000
/** Nobody reads rows that change faster than this, so a flood of calls is shown no more often. */
const FLOOD_REST_MS = 150
const FLOOD_CALLS = 20
const SORTS_THAT_CHANGE: CallQuery['sort'][] = ['status', 'duration', 'size']

interface CallList {
  page: CallPage | null
  /** What `page` answers. It lags behind the view's query while the next page loads. */
  query: CallQuery | null
  error: string | undefined
  /** The position at the top edge, in rows, with a fraction. */
  top: number
  /** How many rows fit, with a fraction. */
  height: number
  /** The most calls that the query's scan has had left. */
  scanSize: number
  /** The query whose scan the reader has stopped. */
  stoppedQuery: CallQuery | undefined
}

export const useCallList = create<CallList>(() => ({
  page: null,
  query: null,
  error: undefined,
  top: 0,
  height: 40,
  scanSize: 0,
  stoppedQuery: undefined,
}))

/** A position that the keyboard has gone to before its row arrived. */
let awaitedPosition: number | null = null
/** How long to leave the store alone after a refresh for new traffic. */
let restMs = 0

export const lastTop = (total: number, height: number): number => Math.max(0, total - height)
const newestTop = (query: CallQuery, total: number, height: number) =>
  query.descending ? 0 : lastTop(total, height)

function positionIn(page: CallPage | null, id: number | undefined): number | undefined {
  const index = page?.rows.findIndex((row) => row.id === id) ?? -1
  return page && index >= 0 ? page.offset + index : undefined
}

function rowsOnScreen({ page, top, height }: CallList): CallRow[] {
  if (!page) return []
  return page.rows.slice(
    Math.max(0, Math.floor(top) - page.offset),
    Math.max(0, Math.ceil(top + height) - page.offset),
  )
}

/** The row to hold still: the selected one if it can be, and never one that may itself change places. */
function chooseAnchor(list: CallList, query: CallQuery): CallRow | undefined {
  const steady = rowsOnScreen(list).filter((row) => !isOpen(row) || !SORTS_THAT_CHANGE.includes(query.sort))
  return steady.find((row) => row.id === useView.getState().selected?.id) ?? steady[0]
}

const pageSize = () => Math.min(1000, Math.ceil(useCallList.getState().height) + 1 + 2 * MARGIN)
const pageStart = (top: number) => Math.max(0, Math.floor(top) - MARGIN)

const scanFor = (query: CallQuery) => (useCallList.getState().stoppedQuery === query ? 'none' : 'step')

/** A page, and where the top edge belongs in it, given where the reader has scrolled meanwhile. */
type Fetched = { page: CallPage; place: (top: number) => number }

async function fetchNewest(query: CallQuery): Promise<Fetched> {
  const page = await rpc.call('calls.page', {
    query,
    offset: query.descending ? 0 : 'end',
    limit: pageSize(),
    scan: scanFor(query),
  })
  const before = useCallList.getState().page
  // The reader may have stopped following while this was on its way.
  const known = page.rows.findLast((row) => positionIn(before, row.id) !== undefined)?.id
  const shift = (positionIn(page, known) ?? 0) - (positionIn(before, known) ?? 0)
  return { page, place: (top) => top + shift }
}

async function fetchAroundSelection(query: CallQuery): Promise<Fetched> {
  const { selected } = useView.getState()
  const position = selected && (await rpc.call('calls.position', { query, id: selected.id, scan: 'step' }))
  // Scanning on would move the selection from that position.
  const scan = position === null ? 'step' : 'none'
  const top = Math.max(0, (position ?? 0) - Math.floor(useCallList.getState().height / 2))
  return {
    page: await rpc.call('calls.page', { query, offset: pageStart(top), limit: pageSize(), scan }),
    place: () => top,
  }
}

async function fetchInPlace(query: CallQuery): Promise<Fetched> {
  const list = useCallList.getState()
  const start = pageStart(list.top)
  const scan = scanFor(query)
  // A reader at the top wants the first rows, also as a scan finds earlier ones.
  const staysAtTop = list.page?.scan && list.top === 0 && useView.getState().selected === null
  const anchor = staysAtTop ? undefined : chooseAnchor(list, query)?.id
  const was = positionIn(list.page, anchor)
  if (was !== undefined) {
    const page = await rpc.call('calls.page', { query, anchor, offset: was - start, limit: pageSize(), scan })
    const is = positionIn(page, anchor)
    if (is !== undefined) return { page, place: (top) => top + is - was }
  }
  return {
    page: await rpc.call('calls.page', { query, offset: start, limit: pageSize(), scan }),
    place: (top) => top,
  }
}

function coversScreen({ page, top, height }: CallList, margin: number): boolean {
  if (!page) return false
  const end = page.offset + page.rows.length
  return page.offset <= Math.max(0, top - margin) && end >= Math.min(page.total, top + height + margin)
}

/** Rows that have not changed keep their identity, so that they are not rendered again. */
function withKnownRows(page: CallPage): CallPage {
  const known = new Map(useCallList.getState().page?.rows.map((row) => [JSON.stringify(row), row]))
  return { ...page, rows: page.rows.map((row) => known.get(JSON.stringify(row)) ?? row) }
}

export const refreshCalls: () => void = coalesce(async () => {
  const { query, following } = useView.getState()
  const isNewQuery = query !== useCallList.getState().query
  try {
    const { page, place } = await (
      following ? fetchNewest : isNewQuery ? fetchAroundSelection : fetchInPlace
    )(query)
    const view = useView.getState()
    if (view.query !== query) return
    const { top, height, scanSize } = useCallList.getState()
    const wanted = view.following ? newestTop(query, page.total, height) : place(top)
    useCallList.setState({
      page: withKnownRows(page),
      query,
      error: undefined,
      scanSize: page.scan ? Math.max(page.scan.left, isNewQuery ? 0 : scanSize) : 0,
      top: clamp(wanted, 0, lastTop(page.total, height)),
    })
    if (awaitedPosition !== null) selectPosition(awaitedPosition)
    const isScanning = page.scan !== undefined && scanFor(query) === 'step'
    if (isScanning || (page.total > 0 && !coversScreen(useCallList.getState(), 0))) refreshCalls()
  } catch (error) {
    if (isConnected()) useCallList.setState({ error: messageOf(error) })
  }
})

export function setScanStopped(isStopped: boolean): void {
  useCallList.setState({ stoppedQuery: isStopped ? useView.getState().query : undefined })
  refreshCalls()
}

function moveTo(wanted: number): void {
  const { page, height } = useCallList.getState()
  useCallList.setState({ top: clamp(wanted, 0, lastTop(page?.total ?? 0, height)) })
  if (page && !coversScreen(useCallList.getState(), MARGIN / 2)) refreshCalls()
}

/** The reader scrolled. Leaving the newest call stops following, and coming back to it resumes. */
export function scrollCalls(wanted: number): void {
  const { page, height } = useCallList.getState()
  const { query, selected, following } = useView.getState()
  const total = page?.total ?? 0
  const top = clamp(wanted, 0, lastTop(total, height))
  const atNewest = query.sort === 'time' && Math.abs(top - newestTop(query, total, height)) < 0.1
  awaitedPosition = null
  useView.setState({ following: atNewest && (following || selected === null) })
  moveTo(top)
}

function bringIntoView(position: number): void {
  const { top, height } = useCallList.getState()
  moveTo(clamp(top, position + 1 - height, position))
}

export function resizeCalls(height: number): void {
  const list = useCallList.getState()
  const { following, selected, query } = useView.getState()
  const selectedOnScreen = rowsOnScreen(list).find((row) => row.id === selected?.id)
  const position = positionIn(list.page, selectedOnScreen?.id)
  useCallList.setState({ height })
  if (following) moveTo(newestTop(query, list.page?.total ?? 0, height))
  else if (position === undefined) moveTo(list.top)
  else bringIntoView(position)
}

function selectPosition(wanted: number): void {
  const { page } = useCallList.getState()
  awaitedPosition = null
  if (!page || page.total === 0) return
  const position = clamp(wanted, 0, page.total - 1)
  const row = page.rows[position - page.offset]
  if (row) selectCall(row)
  else {
    awaitedPosition = position
    useView.setState({ following: false })
  }
  bringIntoView(position)
}

/** Moves the selection by some rows. With nothing selected, it starts from the edge of the screen. */
export async function stepSelection(step: number): Promise<void> {
  if (!Number.isFinite(step)) return selectPosition(step)
  const { page, top, height } = useCallList.getState()
  const { selected, query } = useView.getState()
  const from =
    awaitedPosition ??
    positionIn(page, selected?.id) ??
    (selected && (await rpc.call('calls.position', { query, id: selected.id, scan: 'none' })))
  if (from !== null) selectPosition(from + step)
  else selectPosition(step > 0 ? Math.ceil(top) : Math.round(top + height) - 1)
}

const refreshForTraffic = coalesce(async () => {
  refreshCalls()
  if (restMs > 0) await sleep(restMs)
})

function applyBatch(batch: Batch): void {
  const { page } = useCallList.getState()
  const { query, selected } = useView.getState()
  const changed = new Map(batch.calls.map((call) => [call.id, call]))
  const selectedNow = selected && changed.get(selected.id)
  if (selectedNow) useView.setState({ selected: selectedNow })
  if (page?.rows.some((row) => changed.has(row.id)))
    useCallList.setState({ page: { ...page, rows: page.rows.map((row) => changed.get(row.id) ?? row) } })
  restMs = batch.calls.length >= FLOOD_CALLS ? FLOOD_REST_MS : 0
  // A removed session may have been behind the one that is shown.
  if (query.session === undefined || touchesSession(batch, query.session) || batch.removedSessions.length > 0)
    refreshForTraffic()
}

export function syncCallList(): void {
  onEpoch(refreshCalls)
  onBatch(applyBatch)
  // An open call comes to match a duration with nothing happening.
  setInterval(() => {
    if (/\bduration:/i.test(useView.getState().query.filter) && isConnected()) refreshCalls()
  }, DURATION_REFRESH_MS)
  useView.subscribe((view, before) => {
    if (view.query === before.query && (!view.following || before.following)) return
    awaitedPosition = null
    refreshCalls()
  })
}
