// What the user has chosen to look at on the Traffic screen.
import { create } from 'zustand'
import type { CallQuery } from '../../shared/api.ts'
import { FilterError, parseFilter } from '../../shared/filter/parse.ts'
import { isOutgoing, type CallRow } from '../../shared/model.ts'
import { rpc } from '../api/connection.ts'
import { useSessions } from '../state/sessions.ts'

/** HTTP comes last, so that the others keep their places and keys on calls that lack it. */
export const DETAIL_TABS = ['Preview', 'Request', 'Response', 'Raw', 'Timing', 'Logs', 'HTTP'] as const
export type DetailTab = (typeof DETAIL_TABS)[number]

/** Preview has all of an outgoing call's request and response, which are no MCP messages. */
export const hasTab = (call: CallRow, tab: DetailTab): boolean =>
  !isOutgoing(call) || !['Request', 'Response', 'HTTP'].includes(tab)

const TYPING_PAUSE_MS = 180

interface View {
  /** Its filter is the last one that could be read. */
  query: CallQuery
  filterText: string
  filterError: FilterError | null
  /** The table stays on the newest call. Only ever so in time order. */
  following: boolean
  selected: CallRow | null
  /** The one call whose secrets are shown. */
  revealed: number | null
  tab: DetailTab
  /** Session ids. */
  renaming: string | null
  deleting: string | null
}

export const useView = create<View>(() => ({
  query: { filter: '', sort: 'time', descending: false },
  filterText: '',
  filterError: null,
  following: true,
  selected: null,
  revealed: null,
  tab: 'Preview',
  renaming: null,
  deleting: null,
}))

function changeQuery(change: Partial<CallQuery>): void {
  useView.setState(({ query: before, selected }) => {
    const query = { ...before, ...change }
    return { query, following: query.sort === 'time' && selected === null }
  })
}

export function selectCall(selected: CallRow): void {
  useView.setState(({ revealed }) => ({
    selected,
    following: false,
    revealed: revealed === selected.id ? revealed : null,
  }))
}

export const closeCall = () => useView.setState({ selected: null, revealed: null })

export function toggleReveal(): void {
  useView.setState(({ selected, revealed }) => ({
    revealed: revealed === null ? (selected?.id ?? null) : null,
  }))
}

/** All traffic if undefined. */
export function selectSession(session: string | undefined): void {
  closeCall()
  changeQuery({ session, range: undefined })
}

/** Keeps the open call. */
export const narrowToSession = (session: string) => changeQuery({ session })

/** A new query puts the selected call in the middle of the table. */
export const scrollToSelected = () => changeQuery({})

export const setRange = (range: CallQuery['range']) => changeQuery({ range })

export const sortBy = (sort: CallQuery['sort'], descending: boolean) => changeQuery({ sort, descending })

export function toggleFollow(): void {
  useView.setState(({ following, query }) => ({
    following: !following,
    query: query.sort === 'time' ? query : { ...query, sort: 'time', descending: false },
  }))
}

let typingTimer: number | undefined

/** Waits for a pause, since most of a term that is being typed is an error or another search. */
export function typeFilter(filterText: string): void {
  useView.setState({ filterText })
  clearTimeout(typingTimer)
  typingTimer = setTimeout(() => setFilter(filterText), TYPING_PAUSE_MS)
}

export function setFilter(filterText: string): void {
  clearTimeout(typingTimer)
  try {
    parseFilter(filterText)
  } catch (error) {
    if (!(error instanceof FilterError)) throw error
    return useView.setState({ filterText, filterError: error })
  }
  useView.setState({ filterText, filterError: null })
  if (filterText.trim() !== useView.getState().query.filter) changeQuery({ filter: filterText.trim() })
}

export function addFilterTerm(term: string): void {
  const { filter } = useView.getState().query
  setFilter(`${/\bOR\b/.test(filter) ? `(${filter})` : filter} ${term}`.trim())
}

/** Lets go of whatever no longer exists. */
export function syncView(): void {
  useSessions.subscribe(({ sessions }) => {
    const { query, selected } = useView.getState()
    if (query.session !== undefined && !sessions?.has(query.session)) selectSession(undefined)
    else if (selected && !sessions?.has(selected.session)) selectSession(query.session)
  })
  rpc.listen(({ event }) => {
    if (event === 'reset') selectSession(undefined)
  })
}
