import { ChevronDown } from 'lucide-react'
import { DropdownMenu } from 'radix-ui'
import { useRef, type ComponentProps } from 'react'
import type { Action } from '../state/actions.ts'
import { MenuItems } from './menu-items.tsx'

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
          <MenuItems parts={DropdownMenu} menu={[actions]} onChoose={(action) => (chosen.current = action)} />
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  )
}
