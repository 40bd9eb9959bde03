import {
  ArrowDownToLine,
  ArrowUpDown,
  Copy,
  Eye,
  EyeOff,
  Funnel,
  FunnelX,
  Layers,
  PanelBottom,
  Pencil,
  Pin,
  PinOff,
  Play,
  RotateCw,
  Search,
  Shield,
  Trash2,
  X,
} from 'lucide-react'
import { filterTerm } from '../../shared/filter/parse.ts'
import { plural } from '../../shared/format.ts'
import { isOutgoing, type CallRow, type SessionRow } from '../../shared/model.ts'
import { MASK } from '../../shared/secrets.ts'
import { rpc } from '../api/connection.ts'
import { compareCallActions, compareSession } from '../diff/actions.ts'
import { breakOnTool, openIntercept } from '../intercept/actions.ts'
import { ruleActions } from '../policies/actions.ts'
import { replayMatching, replaySession, resendActions } from '../replay/actions.ts'
import { canCapture, hasCapture, hidesOutgoing, openSwitch, toggleOutgoing } from '../outgoing/actions.ts'
import { overrideActions, overrideCallActions } from '../overrides/actions.ts'
import { makeMockAction } from '../mocks/actions.ts'
import { copyActions, exportSession } from '../share/actions.ts'
import { actionsOf, SHORTCUTS, type Action, type ActionGroup, type Menu } from '../state/actions.ts'
import { updateSession, useSessions } from '../state/sessions.ts'
import { attempt, copyText, showToast } from '../state/toast.ts'
import { annotationActions } from './annotations.ts'
import { callLoader } from './detail/use-call-detail.ts'
import { saveCurrentFilter } from './filter/saved.ts'
import { SORTABLE_COLUMNS } from './table/columns.tsx'
import { timeActions } from './time-actions.ts'
import {
  addFilterTerm,
  closeCall,
  DETAIL_TABS,
  hasTab,
  selectSession,
  setFilter,
  sortBy,
  toggleFollow,
  toggleReveal,
  useView,
} from './view.ts'

export const FILTER_ID = 'filter'
export const TABLE_ID = 'calls'
export const focusOn = (id: string) => document.getElementById(id)?.focus()

export const clearFilter: Action = { label: 'Clear the filter', icon: X, run: () => setFilter('') }

export const closeDetail: Action = {
  label: 'Close the call',
  icon: X,
  key: SHORTCUTS.close.key,
  run: () => {
    closeCall()
    focusOn(TABLE_ID)
  },
}

export async function restartServer(session: string): Promise<void> {
  showToast('Restarting the server…')
  const { failedCalls } = await rpc.call('live.restart', { session })
  showToast(`Restarted the server.${failedCalls > 0 ? ` ${plural(failedCalls, 'open call')} failed.` : ''}`)
}

export function sessionActions(session: SessionRow) {
  const { id, name, pinned, ending, transport } = session
  const restart = { label: 'Restart the server', icon: RotateCw, run: () => attempt(restartServer(id)) }
  return {
    run: [
      ...(ending === null && transport === 'stdio' ? [restart] : []),
      replaySession({ id, name }),
      ...(canCapture(session) ? [openSwitch(name)] : []),
    ],
    use: [compareSession(session), makeMockAction({ session: id }), exportSession(id)],
    keep: [
      {
        label: 'Rename',
        icon: Pencil,
        key: SHORTCUTS.rename.key,
        run: () => useView.setState({ renaming: id }),
      },
      {
        label: pinned ? 'Unpin' : 'Pin',
        icon: pinned ? PinOff : Pin,
        run: () => attempt(updateSession({ id, pinned: !pinned })),
      },
      { label: 'Delete', icon: Trash2, destructive: true, run: () => useView.setState({ deleting: id }) },
    ],
  } satisfies Record<string, Action[]>
}

export const sessionMenu = (session: SessionRow): Menu => Object.values(sessionActions(session))

async function copyFrame(id: number, kind: 'request' | 'response'): Promise<void> {
  const reveal = useView.getState().revealed === id
  const { frames } = await rpc.call('calls.get', { id, reveal })
  const frame = frames.findLast((each) => each.kind === kind)
  if (!frame) throw new Error(`This call has no ${kind}.`)
  copyText((frame.truncated ? await rpc.call('frames.get', { id: frame.id, reveal }) : frame).text)
}

async function copyExchange(id: number): Promise<void> {
  const { outgoing } = await callLoader(id, useView.getState().revealed === id, true)()
  if (!outgoing || outgoing.truncated) throw new Error('This call is too large to copy. Raw can save it.')
  copyText(JSON.stringify(outgoing.exchange, null, 2))
}

function filterBy(field: string, value: string): Action {
  const term = filterTerm(field, value.replaceAll(MASK, '*'))
  const hides = field.startsWith('-')
  return {
    label: `${hides ? 'Hide' : 'Show only'} ${term.replace(/^-/, '')}`,
    icon: hides ? FunnelX : Funnel,
    run: () => addFilterTerm(term),
  }
}

const offered = (...actions: (Action | false)[]) => actions.filter((action) => action !== false)

export function callMenu(call: CallRow): Menu {
  const { id, name, method, server, session, status, responseBytes } = call
  const tool = method === 'tools/call' ? name : null
  const copies = offered(
    isOutgoing(call)
      ? { label: 'Copy as JSON', icon: Copy, run: () => attempt(copyExchange(id)) }
      : { label: 'Copy the request', icon: Copy, run: () => attempt(copyFrame(id, 'request')) },
    responseBytes > 0 &&
      !isOutgoing(call) && {
        label: 'Copy the response',
        icon: Copy,
        run: () => attempt(copyFrame(id, 'response')),
      },
    name !== null && { label: 'Copy the name', icon: Copy, run: () => copyText(name) },
    ...copyActions(call),
  )
  const filters = offered(
    name !== null && filterBy(method === 'tools/call' ? 'tool' : 'name', name),
    call.parent !== null && filterBy('parent', String(call.parent.id)),
    filterBy('server', server),
    call.target !== undefined && filterBy('host', call.target),
    filterBy('method', method),
    filterBy('status', status),
    filterBy('-method', method),
    isOutgoing(call) && toggleOutgoing(false),
  )
  return [
    [...resendActions(call), ...compareCallActions(call)],
    [
      { label: 'Copy', icon: Copy, actions: copies },
      { label: 'Filter', icon: Funnel, actions: filters },
      { label: 'Open the session', icon: PanelBottom, run: () => selectSession(session) },
    ],
    [
      ...(tool === null ? [] : [breakOnTool(server, tool.replaceAll(MASK, '*'))]),
      ...(tool === null || tool.includes(MASK)
        ? []
        : [{ label: 'Policy', icon: Shield, actions: ruleActions(server, tool) }]),
      ...overrideCallActions(call),
    ],
    annotationActions(call),
  ]
}

function openCallActions(call: CallRow): Action[] {
  const revealed = useView.getState().revealed === call.id
  const isStdio = useSessions.getState().sessions?.get(call.session)?.transport === 'stdio'
  return [
    ...actionsOf(callMenu(call)),
    {
      label: revealed ? 'Mask secrets' : 'Reveal secrets',
      icon: revealed ? EyeOff : Eye,
      key: SHORTCUTS.reveal.key,
      run: toggleReveal,
    },
    ...DETAIL_TABS.filter((tab) => (tab !== 'HTTP' || !isStdio) && hasTab(call, tab)).map((tab, index) => ({
      label: `Show ${tab}`,
      icon: PanelBottom,
      key: String(index + 1),
      run: () => useView.setState({ tab }),
    })),
    closeDetail,
  ]
}

function tableActions(): Action[] {
  const { following, filterText, query } = useView.getState()
  return [
    { label: 'Filter calls', icon: Search, key: SHORTCUTS.filter.key, run: () => focusOn(FILTER_ID) },
    ...(filterText ? [clearFilter, saveCurrentFilter] : []),
    ...(query.filter || query.range ? [replayMatching(query)] : []),
    {
      label: following ? 'Stop following' : 'Follow new calls',
      icon: ArrowDownToLine,
      key: SHORTCUTS.follow.key,
      run: toggleFollow,
    },
    ...(hasCapture() ? [toggleOutgoing(hidesOutgoing(query.filter))] : []),
    openIntercept,
    ...overrideActions(),
    { label: 'Show all traffic', icon: Layers, run: () => selectSession(undefined) },
    ...SORTABLE_COLUMNS.map(({ sort, title, largestFirst }) => ({
      label: `Sort by ${title}`,
      icon: ArrowUpDown,
      run: () => sortBy(sort, query.sort === sort ? !query.descending : largestFirst),
    })),
  ]
}

export function trafficActions(): ActionGroup[] {
  const { selected, query } = useView.getState()
  const { sessions } = useSessions.getState()
  const session = sessions?.get(query.session ?? '')
  const demo = { label: 'Start the demo', icon: Play, run: () => attempt(rpc.call('demo.start', {})) }
  return [
    { title: 'This call', actions: selected ? openCallActions(selected) : [] },
    { title: 'This session', actions: session ? actionsOf(sessionMenu(session)) : [] },
    { title: 'Time', menu: 'view', actions: sessions?.size ? timeActions() : [] },
    { title: 'Traffic', actions: [...(sessions?.size ? tableActions() : []), demo] },
  ]
}
