import { ContextMenu } from 'radix-ui'
import { useRef, useState, type ReactElement } from 'react'
import type { Action, Menu } from '../state/actions.ts'
import { MenuItems } from './menu-items.tsx'

interface Props {
  /** The actions for the row whose `data-id` this is, or for the current row when opened by keyboard. */
  actionsFor: (id: string | undefined) => Menu
  children: ReactElement
}

/** One context menu for a whole list, so that it outlives rows that scroll away under it. */
export function ActionMenu({ actionsFor, children }: Props) {
  const [menu, setMenu] = useState<Menu>([])
  const chosen = useRef<Action>(undefined)
  return (
    <ContextMenu.Root>
      <ContextMenu.Trigger
        asChild
        onContextMenu={(event) => {
          const row = event.target instanceof Element ? event.target.closest('[data-id]') : null
          const found = actionsFor(row?.getAttribute('data-id') ?? undefined)
          if (found.length === 0) event.preventDefault()
          chosen.current = undefined
          setMenu(found)
        }}
      >
        {children}
      </ContextMenu.Trigger>
      <ContextMenu.Portal>
        <ContextMenu.Content
          className="popup menu"
          collisionPadding={8}
          // An action may move the focus, so it runs after the menu has handed the focus back.
          onCloseAutoFocus={() => queueMicrotask(() => chosen.current?.run())}
        >
          <MenuItems parts={ContextMenu} menu={menu} onChoose={(action) => (chosen.current = action)} />
        </ContextMenu.Content>
      </ContextMenu.Portal>
    </ContextMenu.Root>
  )
}
