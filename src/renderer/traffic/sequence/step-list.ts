// The sequence's window onto a session. Steps are only ever added at the end, so a position is a steady name.
import { create } from 'zustand'
import { clamp } from '../../../shared/clamp.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { Moment, SequencePage, Step } from '../../../shared/timeline.ts'
import { coalesce } from '../../api/coalesce.ts'
import { isConnected, onBatch, onEpoch, rpc, touchesSession } from '../../api/connection.ts'
import { paced } from '../../api/paced.ts'
import { attempt } from '../../state/toast.ts'
import { lastTop } from '../table/call-list.ts'
import { selectCall, useView } from '../view.ts'

const MARGIN = 40
const LIVE_REST_MS = 100

interface StepList {
  session: string | null
  page: SequencePage | null
  error: string | undefined
  /** In rows, with a fraction. */
  top: number
  height: number
  /** The position of the chosen step. */
  cursor: number | null
}

const CLOSED = { session: null, page: null, error: undefined, top: 0, cursor: null }
export const useStepList = create<StepList>(() => ({ ...CLOSED, height: 30 }))

/** The keyboard has moved the cursor to a step that has not arrived. */
let isAwaitingStep = false

export const callIdOf = (step: Step | undefined): number | undefined => step?.call ?? step?.batched[0]

function stepAtCursor(): Step | undefined {
  const { page, cursor } = useStepList.getState()
  return page && cursor !== null ? page.steps[cursor - page.offset] : undefined
}

function openStepAtCursor(): void {
  const step = stepAtCursor()
  isAwaitingStep = !step
  const call = useStepList.getState().page?.calls.find(({ id }) => id === callIdOf(step))
  if (call) selectCall(call)
  // The pane stays as it is while the cursor passes a log line, or the rows would jump.
}

async function fetchSteps(): Promise<void> {
  const { session, top, height } = useStepList.getState()
  if (session === null) return
  const { following, query } = useView.getState()
  try {
    const page = await rpc.call('frames.sequence', {
      session,
      filter: query.filter,
      offset: following ? 'end' : Math.max(0, Math.floor(top) - MARGIN),
      limit: Math.min(500, Math.ceil(height) + 1 + 2 * MARGIN),
    })
    const now = useStepList.getState()
    if (now.session !== session) return
    const last = lastTop(page.total, now.height)
    const wanted = following && useView.getState().following ? last : Math.min(now.top, last)
    useStepList.setState({ page, error: undefined, top: wanted })
    if (isAwaitingStep) openStepAtCursor()
    if (page.steps.length === 0 && page.total > 0) refreshSteps()
  } catch (error) {
    if (isConnected()) useStepList.setState({ error: messageOf(error) })
  }
}

export const refreshSteps: () => void = coalesce(fetchSteps)
const refreshSoon = coalesce(paced(async () => refreshSteps(), LIVE_REST_MS))

function moveTo(wanted: number): void {
  const { page, height } = useStepList.getState()
  const top = clamp(wanted, 0, page ? lastTop(page.total, height) : Infinity)
  useStepList.setState({ top })
  const isCovered =
    page &&
    page.offset <= Math.max(0, top - MARGIN / 2) &&
    page.offset + page.steps.length >= Math.min(page.total, top + height + MARGIN / 2)
  if (!isCovered) refreshSteps()
}

export function scrollSteps(top: number): void {
  const { page, height } = useStepList.getState()
  const { following, selected } = useView.getState()
  const atEnd = top > lastTop(page?.total ?? 0, height) - 0.1
  useView.setState({ following: atEnd && (following || selected === null) })
  moveTo(top)
}

export function resizeSteps(height: number): void {
  const { top, cursor, height: before } = useStepList.getState()
  useStepList.setState({ height })
  if (useView.getState().following) moveTo(useStepList.getState().page?.total ?? 0)
  else if (cursor !== null && cursor >= top - 1 && cursor < top + before)
    moveTo(clamp(top, cursor + 1 - height, cursor))
  else moveTo(top)
}

export function chooseStep(position: number): void {
  const { page, top, height } = useStepList.getState()
  if (!page?.total) return
  const cursor = clamp(position, 0, page.total - 1)
  useStepList.setState({ cursor })
  useView.setState({ following: false })
  moveTo(clamp(top, cursor + 1 - height, cursor))
  openStepAtCursor()
}

/** With nothing chosen, it starts from the edge of the screen. */
export function moveCursor(rows: number): void {
  const { cursor, top, height, page } = useStepList.getState()
  const bottom = Math.min(Math.round(top + height), page?.total ?? 0)
  chooseStep((cursor ?? (rows > 0 ? Math.ceil(top) - 1 : bottom)) + rows)
}

async function goTo(session: string, moment: Moment): Promise<void> {
  useView.setState({ following: false })
  const position = await rpc.call('frames.position', { session, moment })
  const list = useStepList.getState()
  if (list.session !== session) return
  useStepList.setState({ cursor: position })
  const isInView = position >= list.top && position + 1 <= list.top + list.height
  moveTo(isInView && moment.id !== undefined ? list.top : position - 2)
}

/** Shows a session until the function that it gives is called. */
export function showSteps(session: string): () => void {
  useStepList.setState({ ...CLOSED, session })
  isAwaitingStep = false
  const { selected, query } = useView.getState()
  if (selected?.session === session) attempt(goTo(session, { at: selected.startedAt, id: selected.id }))
  else if (query.range) attempt(goTo(session, { at: query.range.from }))
  else refreshSteps()
  const stops = [
    onEpoch(refreshSteps),
    onBatch((batch) => {
      if (touchesSession(batch, session)) refreshSoon()
    }),
    useView.subscribe((view, before) => {
      if (view.query.session !== session) return
      const call = view.selected
      if (view.query.range && view.query.range !== before.query.range)
        attempt(goTo(session, { at: view.query.range.from }))
      else if (call && call.id !== before.selected?.id && call.id !== callIdOf(stepAtCursor()))
        attempt(goTo(session, { at: call.startedAt, id: call.id }))
      else if (view.query.filter !== before.query.filter || (view.following && !before.following))
        refreshSteps()
    }),
  ]
  return () => {
    for (const stop of stops) stop()
    useStepList.setState(CLOSED)
  }
}
