import { Command } from 'cmdk'
import { Search, Server } from 'lucide-react'
import { useRef, useState } from 'react'
import { formatDate, formatTime } from '../../shared/format.ts'
import { ActionLabel } from '../components/action-label.tsx'
import { Modal } from '../components/modal.tsx'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showOverlay, showScreen } from '../state/navigation.ts'
import { sessionTitle, useSessions } from '../state/sessions.ts'
import { selectSession } from '../traffic/view.ts'
import { availableActions } from './actions.ts'

const MOST_IN_A_GROUP = 20

function sessionGroup(): ActionGroup {
  const sessions = [...(useSessions.getState().sessions?.values() ?? [])].sort(
    (a, b) => b.startedAt - a.startedAt,
  )
  const actions = sessions.map((session) => ({
    label: `${sessionTitle(session)} · ${formatDate(session.startedAt)} ${formatTime(session.startedAt).slice(0, 8)}`,
    icon: Server,
    run: () => {
      selectSession(session.id)
      showScreen('traffic')
    },
  }))
  return { title: 'Open a session', actions }
}

// cmdk's own filter needs every item in the document, which thousands of sessions rule out.
function matching(groups: ActionGroup[], search: string): ActionGroup[] {
  const words = search.toLowerCase().split(/\s+/)
  return groups
    .map(({ title, actions }) => ({
      title,
      actions: actions
        .filter(({ label }) => words.every((word) => `${title} ${label}`.toLowerCase().includes(word)))
        .slice(0, MOST_IN_A_GROUP),
    }))
    .filter(({ actions }) => actions.length > 0)
}

export function Palette() {
  const [groups] = useState(() => [...availableActions(), sessionGroup()])
  const [search, setSearch] = useState('')
  const chosen = useRef<Action>(undefined)
  return (
    <Modal
      title="Command palette"
      bare
      onDismiss={() => showOverlay(null)}
      onClosed={() => chosen.current?.run()}
    >
      <Command
        className="palette"
        label="Find an action or a session"
        shouldFilter={false}
        vimBindings={false}
        loop
      >
        <div className="palette-search">
          <Search />
          <Command.Input value={search} onValueChange={setSearch} placeholder="Find an action or a session" />
        </div>
        <Command.List>
          <Command.Empty>Nothing by that name.</Command.Empty>
          {matching(groups, search).map(({ title, actions }) => (
            <Command.Group key={title} heading={title}>
              {actions.map((action, index) => (
                <Command.Item
                  key={action.label + index}
                  value={title + action.label + index}
                  className="menu-item"
                  data-destructive={action.destructive}
                  onSelect={() => {
                    chosen.current = action
                    showOverlay(null)
                  }}
                >
                  <ActionLabel action={action} />
                </Command.Item>
              ))}
            </Command.Group>
          ))}
        </Command.List>
      </Command>
    </Modal>
  )
}
