import { ChevronRight } from 'lucide-react'
import type { ContextMenu, DropdownMenu } from 'radix-ui'
import { Fragment } from 'react'
import type { Action, Menu, Submenu } from '../state/actions.ts'
import { ActionLabel } from './action-label.tsx'
import './overlays.css'

interface Props {
  parts: typeof ContextMenu | typeof DropdownMenu
  menu: Menu
  onChoose: (action: Action) => void
}

export function MenuItems({ parts, menu, onChoose }: Props) {
  const { Item, Portal, Separator, Sub, SubContent, SubTrigger } = parts
  const item = (action: Action) => (
    <Item
      key={action.label}
      className="menu-item"
      data-destructive={action.destructive}
      onSelect={() => onChoose(action)}
    >
      <ActionLabel action={action} />
    </Item>
  )
  const submenu = ({ label, icon: Icon, actions }: Submenu) => (
    <Sub key={label}>
      <SubTrigger className="menu-item">
        <Icon />
        <span className="grow">{label}</span>
        <ChevronRight />
      </SubTrigger>
      <Portal>
        <SubContent className="popup menu" alignOffset={-5} collisionPadding={8}>
          {actions.map(item)}
        </SubContent>
      </Portal>
    </Sub>
  )
  return menu
    .filter((section) => section.length > 0)
    .map((section, index) => (
      <Fragment key={index}>
        {index > 0 && <Separator className="menu-separator" />}
        {section.map((entry) => ('actions' in entry ? submenu(entry) : item(entry)))}
      </Fragment>
    ))
}
