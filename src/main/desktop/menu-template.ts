// The menu bar: the page's own actions, and around them the system's roles.
import type { MenuItemConstructorOptions as Item } from 'electron'
import type { DesktopEvents, MenuGroup, PageMenu } from '../../shared/desktop.ts'

export interface MenuHost {
  platform: NodeJS.Platform
  isPackaged: boolean
  hasPage(): boolean
  run(action: DesktopEvents['runAction']): void
}

const SETTINGS_KEY = 'Mod+,'
const LONGEST_LABEL = 60

/** A label may hold a server's words, and `&` would mark a mnemonic. */
function labelOf(text: string): string {
  const plain = text.replaceAll(/[\p{Cc}\p{Cf}]/gu, ' ')
  return (plain.length > LONGEST_LABEL ? `${plain.slice(0, LONGEST_LABEL)}…` : plain).replaceAll('&', '&&')
}

const separated = (...sections: Item[][]): Item[] =>
  sections
    .filter((section) => section.length > 0)
    .flatMap((section, index) => (index === 0 ? section : [{ type: 'separator' }, ...section]))

const roles = (...names: Item['role'][]): Item[] => names.map((role) => ({ role }))

export function menuTemplate({ groups, isEnabled }: PageMenu, host: MenuHost): Item[] {
  const isMac = host.platform === 'darwin'

  // The page handles its keys, and the menu only shows them. macOS registers them regardless, and offers
  // the menu those that the page declined. A bare key is left out, since it would be taken from text fields.
  const itemsOf = (
    { title, actions }: MenuGroup,
    isWanted = (key?: string) => key !== SETTINGS_KEY,
  ): Item[] =>
    actions
      .filter(({ key }) => isWanted(key))
      .map(({ label, key }) => ({
        label: labelOf(label),
        enabled: isEnabled,
        ...(key?.startsWith('Mod+') && {
          accelerator: key.replace('Mod', 'CmdOrCtrl'),
          registerAccelerator: false,
        }),
        click(_item, _window, event) {
          if (!(event.triggeredByAccelerator && host.hasPage())) host.run({ group: title, label })
        },
      }))
  const placed = (menu: MenuGroup['menu']) =>
    groups.filter((group) => group.menu === menu && group.actions.length > 0)
  const sectionsIn = (menu: MenuGroup['menu']) => placed(menu).map((group) => itemsOf(group))
  const settings = groups.flatMap((group) => itemsOf(group, (key) => key === SETTINGS_KEY))

  const appMenu = separated(
    roles('about'),
    settings,
    roles('services'),
    roles('hide', 'hideOthers', 'unhide'),
    roles('quit'),
  )
  const fileEnd = isMac ? [roles('close')] : [settings, roles('close', 'quit')]
  const menus: (Item | false)[] = [
    isMac && { label: 'Sluice', submenu: appMenu },
    { label: '&File', submenu: separated(...sectionsIn('file'), ...fileEnd) },
    { role: 'editMenu' },
    {
      label: '&View',
      submenu: separated(
        ...sectionsIn('view'),
        roles('resetZoom', 'zoomIn', 'zoomOut', 'togglefullscreen'),
        host.isPackaged ? roles('reload') : roles('reload', 'toggleDevTools'),
      ),
    },
    { label: '&Go', submenu: separated(...sectionsIn('go')) },
    {
      label: '&Actions',
      submenu: placed(undefined).map((group) => ({ label: labelOf(group.title), submenu: itemsOf(group) })),
    },
    isMac && { role: 'windowMenu' },
    { role: 'help', label: '&Help', submenu: separated(...sectionsIn('help'), isMac ? [] : roles('about')) },
  ]
  return menus
    .filter((menu) => menu !== false)
    .filter(({ submenu }) => !Array.isArray(submenu) || submenu.length > 0)
}

/** With no window, what depended on its screen is gone, and the rest opens a new one. */
export const withoutPage = ({ groups }: PageMenu): PageMenu => ({
  groups: groups.filter(({ menu }) => menu !== undefined),
  isEnabled: true,
})
