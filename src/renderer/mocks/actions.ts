import { Activity, Cable, Drama, Play, Save, Server, Trash2, Undo2 } from 'lucide-react'
import type { Input } from '../../shared/api.ts'
import { formatClock, plural } from '../../shared/format.ts'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { sessionTitle, useSessions } from '../state/sessions.ts'
import { attempt } from '../state/toast.ts'
import { discardChanges, makeMock, openMock, save, useMocks, type OpenMock } from './state.ts'

const MOST_OFFERED = 6

export const showDialog = (dialog: 'serve' | 'record' | 'delete' | 'conflict' | null) =>
  useMocks.setState({ dialog })

export const makeMockAction = (from: Input<'mocks.create'>, label = 'Make a mock'): Action => ({
  label,
  shortLabel: label,
  icon: Drama,
  run: () => attempt(makeMock(from)),
})

export const recordCalls: Action = {
  label: "From a program's outgoing calls…",
  icon: Cable,
  run: () => showDialog('record'),
}

/** The latest sessions, then the catalogues of their servers. */
export function sourceActions(sessions = useSessions.getState().sessions): Action[] {
  const latest = [...(sessions?.values() ?? [])]
    .filter(({ calls, replayOf }) => calls > 0 && !replayOf)
    .sort((a, b) => b.startedAt - a.startedAt)
  return [
    ...latest.slice(0, MOST_OFFERED).map((session) => ({
      ...makeMockAction(
        { session: session.id },
        `From ${sessionTitle(session)} at ${formatClock(session.startedAt)}, ${plural(session.calls, 'call')}`,
      ),
      icon: Activity,
    })),
    ...[...new Set(latest.map(({ name }) => name))]
      .slice(0, MOST_OFFERED)
      .map((server) => ({ ...makeMockAction({ server }, `From the catalogue of ${server}`), icon: Server })),
  ].filter((action, index, all) => all.findIndex(({ label }) => label === action.label) === index)
}

export const fileActions = (mock: OpenMock) =>
  ({
    save: {
      label: 'Save',
      icon: Save,
      key: SHORTCUTS.save.key,
      run: () => {
        if (mock.isInConflict) showDialog('conflict')
        else if (mock.isUnsaved) void save(mock, mock.stamp)
      },
    },
    serve: { label: 'Serve…', icon: Play, run: () => showDialog('serve') },
    discard: { label: 'Discard the changes', icon: Undo2, run: () => discardChanges(mock) },
    remove: { label: 'Delete the mock', icon: Trash2, destructive: true, run: () => showDialog('delete') },
  }) satisfies Record<string, Action>

export function mockActions(): ActionGroup[] {
  const mock = openMock()
  const own = mock && fileActions(mock)
  const making = [...sourceActions(), recordCalls].map((action) => ({
    ...action,
    label: action.label.replace('From', 'Make a mock from'),
  }))
  return [
    {
      title: 'This mock',
      actions: own
        ? [
            own.save,
            ...(mock.saved.kind === 'mcp' ? [own.serve] : []),
            ...(mock.isUnsaved ? [own.discard] : []),
            own.remove,
          ]
        : [],
    },
    { title: 'Mocks', actions: making },
  ]
}
