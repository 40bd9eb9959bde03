import { ChevronDown } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { useRef, type ComponentProps } from 'react'
import type { Action } from '../state/actions.ts'
import { ActionLabel } from './action-label.tsx'
import './overlays.css'

export function MenuButton({ actions, children, ...rest }: { actions: Action[] } & ComponentProps<'button'>) {
  const chosen = useRef<Action>(undefined)
  return (
    <DropdownMenu.Root onOpenChange={(open) => open && (chosen.current = undefined)}>
      <DropdownMenu.Trigger className="button" {...rest}>
        {children}
        <ChevronDown />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="popup menu"
          align="end"
          sideOffset={4}
          collisionPadding={8}
          // An action may move the focus, so it runs after the menu has handed the focus back.
          onCloseAutoFocus={() => queueMicrotask(() => chosen.current?.run())}
        >
          {actions.map((action) => (
            <DropdownMenu.Item
              key={action.label}
              className="menu-item"
              data-destructive={action.destructive}
              onSelect={() => (chosen.current = action)}
            >
              <ActionLabel action={action} />
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
