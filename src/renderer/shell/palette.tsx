import { Command } from 'cmdk'
import { Search } from 'lucide-react'
import { useRef, useState } from 'react'
import { ActionLabel } from '../components/action-label.tsx'
import { Modal } from '../components/modal.tsx'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showOverlay } from '../state/navigation.ts'
import { paletteGroups, searchGroup } from './palette-groups.ts'

const MOST_IN_A_GROUP = 30
const PROMPT = 'Find an action, session, server, filter or problem'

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
  const [groups] = useState(paletteGroups)
  const [search, setSearch] = useState('')
  const chosen = useRef<Action>(undefined)
  return (
    <Modal
      title="Command palette"
      bare
      onDismiss={() => showOverlay(null)}
      onClosed={() => chosen.current?.run()}
    >
      <Command className="palette" label={PROMPT} shouldFilter={false} vimBindings={false} loop>
        <div className="palette-search">
          <Search />
          <Command.Input value={search} onValueChange={setSearch} placeholder={PROMPT} />
        </div>
        <Command.List>
          <Command.Empty>Nothing by that name.</Command.Empty>
          {[...matching(groups, search), ...searchGroup(search.trim())].map(({ title, actions }) => (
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
