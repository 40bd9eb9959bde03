// All that the palette offers: the actions of every screen, and the places to go.
import { Bookmark, Funnel, MessageSquareText, Search, Server, Star } from 'lucide-react'
import { filterTerm } from '../../shared/filter/parse.ts'
import { formatMoment } from '../../shared/format.ts'
import { openProblem } from '../problems/actions.ts'
import { SEVERITY_LOOKS } from '../problems/severity.tsx'
import { useProblems } from '../problems/state.ts'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showScreen, useNavigation } from '../state/navigation.ts'
import { sessionTitle, useSessions } from '../state/sessions.ts'
import { useSavedFilters } from '../traffic/filter/saved.ts'
import { showCalls, showSession } from '../traffic/jumps.ts'
import { useView } from '../traffic/view.ts'
import { availableActions } from './actions.ts'
import { SCREEN_IDS, SCREENS } from './screens.ts'

/** Each goes to its screen first. Those for a selection are left out, since it is out of sight. */
function actionsElsewhere(offered: ActionGroup[]): ActionGroup[] {
  const labels = new Set(offered.flatMap(({ actions }) => actions.map(({ label }) => label)))
  return SCREEN_IDS.filter((id) => id !== useNavigation.getState().screen).map((id) => ({
    title: `On ${SCREENS[id].title}`,
    actions: (SCREENS[id].actions?.() ?? [])
      .filter(({ title }) => !title.startsWith('This '))
      .flatMap(({ actions }) => actions)
      .filter(({ label }) => !labels.has(label))
      .map((action) => ({
        ...action,
        key: undefined,
        run: () => {
          showScreen(id)
          action.run()
        },
      })),
  }))
}

const filtering = (label: string, icon: Action['icon'], filter: string): Action => ({
  label,
  icon,
  run: () => showCalls(filter),
})

function places(): ActionGroup[] {
  const sessions = [...(useSessions.getState().sessions?.values() ?? [])].sort(
    (a, b) => b.startedAt - a.startedAt,
  )
  if (sessions.length === 0) return []
  return [
    {
      title: 'Open a session',
      actions: sessions.map((session) => ({
        label: `${sessionTitle(session)} · ${formatMoment(session.startedAt)}`,
        icon: Server,
        run: () => showSession(session.id),
      })),
    },
    {
      title: 'Show calls',
      actions: [
        filtering('Starred calls', Star, 'is:starred'),
        filtering('Calls with a note', MessageSquareText, 'note:*'),
        filtering('Calls with a problem', Funnel, 'problem:*'),
        ...[...new Set(sessions.map(({ name }) => name))].map((name) =>
          filtering(`Calls of ${name}`, Funnel, filterTerm('server', name)),
        ),
      ],
    },
    {
      title: 'Saved filters',
      actions: useSavedFilters.getState().filters.map(({ name, filter }) => ({
        label: name,
        icon: Bookmark,
        run: () => showCalls(filter, useView.getState().query.session),
      })),
    },
    {
      title: 'Open a problem',
      actions: (useProblems.getState().problems ?? []).map((problem) => ({
        label: `${problem.title} · ${problem.server} · ${problem.code}`,
        icon: SEVERITY_LOOKS[problem.severity].icon,
        run: () => openProblem(problem),
      })),
    },
  ]
}

export function paletteGroups(): ActionGroup[] {
  const here = availableActions()
  return [...here, ...places(), ...actionsElsewhere(here)]
}

/** Whatever is typed can also be a filter. */
export const searchGroup = (text: string): ActionGroup[] =>
  text !== '' && useSessions.getState().sessions?.size
    ? [{ title: 'Search', actions: [filtering(`Filter all traffic by “${text}”`, Search, text)] }]
    : []
