import { Activity, Check, Eye, EyeOff, GitCompareArrows, List, Search, Server } from 'lucide-react'
import { spellHidden } from '../components/hidden-characters.ts'
import { Json } from '../components/json.ts'
import { composeCall } from '../replay/actions.ts'
import { makeMockAction } from '../mocks/actions.ts'
import { isStarted, openSwitch } from '../outgoing/actions.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { filterTerm } from '../../shared/filter/parse.ts'
import { showCalls } from '../traffic/jumps.ts'
import { accept, chooseServer, reveal, showTab, TABS, useServers, type Tab } from './state.ts'

export const SEARCH_ID = 'catalogue-search'

export const callsOfTool = (server: string, tool: string): Action => ({
  label: 'Show its calls',
  icon: Activity,
  run: () => showCalls(`${filterTerm('server', server)} ${filterTerm('tool', tool)}`),
})

export const reviewChanges: Action = {
  label: 'Review the changes',
  icon: GitCompareArrows,
  run: () => showTab('changes'),
}

export function serverActions(): ActionGroup[] {
  const { servers, name, detail, tab, item, isRevealed } = useServers.getState()
  if (name === null || !detail) return []
  const tool = tab === 'tools' ? item : null
  const own = detail.changes.filter((change) => change.name === tool)
  const search = () => document.getElementById(SEARCH_ID)?.focus()
  const hasChanges = detail.changes.length > 0
  const list = tab === 'about' || tab === 'changes' ? undefined : tab
  const chosen = list && detail.catalogue[list]?.items.findLast((each) => each.name === item)
  const actions: (Action | false)[] = [
    tab !== 'about' &&
      tab !== 'changes' && {
        label: 'Search the catalogue',
        icon: Search,
        key: SHORTCUTS.filter.key,
        run: search,
      },
    list && chosen ? composeCall(name, list, chosen.name, new Json(chosen.definition)) : false,
    tool !== null && callsOfTool(name, tool),
    own.length > 0 && { label: 'Accept the change to this tool', icon: Check, run: () => accept(own) },
    makeMockAction({ server: name, source: detail.source }),
    isStarted(name) && openSwitch(name),
    {
      label: isRevealed ? 'Mask secrets' : 'Reveal secrets',
      icon: isRevealed ? EyeOff : Eye,
      key: SHORTCUTS.reveal.key,
      run: () => reveal(!isRevealed),
    },
    hasChanges && reviewChanges,
    hasChanges &&
      tab === 'changes' && { label: 'Accept all changes', icon: Check, run: () => accept(detail.changes) },
    ...(Object.keys(TABS) as Tab[]).map(
      (id, index) =>
        id !== 'changes' && {
          label: `Show ${TABS[id]}`,
          icon: List,
          key: String(index + 1),
          run: () => showTab(id),
        },
    ),
  ]
  const others = (servers ?? []).filter((server) => server.name !== name)
  return [
    { title: 'This server', actions: actions.filter((action) => action !== false) },
    {
      title: 'Servers',
      actions: others.map((server) => ({
        label: `Open the server ${spellHidden(server.name)}`,
        icon: Server,
        run: () => chooseServer(server.name),
      })),
    },
  ]
}
