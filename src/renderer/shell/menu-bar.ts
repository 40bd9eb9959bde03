// The desktop's menu bar shows the same actions as the palette.
import type { PageMenu } from '../../shared/desktop.ts'
import { rpc } from '../api/connection.ts'
import type { ActionGroup } from '../state/actions.ts'
import { attempt } from '../state/toast.ts'
import { availableActions, openPalette } from './actions.ts'

/** Actions follow the state of every screen, so looking is simpler than being told. */
const LOOK_MS = 250

const menuGroups = (): ActionGroup[] => [
  { title: 'Palette', menu: 'view', actions: [openPalette] },
  ...availableActions(),
]

/** Leaving the screen under a dialog would lose what was typed in it. */
const isFree = () => document.querySelector('.modal') === null

/** Returns what stops it. */
export function syncMenuBar(): (() => void) | undefined {
  if (!window.sluice) return undefined
  let published = ''
  const publish = () => {
    const groups = menuGroups().map(({ title, menu, actions }) => ({
      title,
      menu,
      actions: actions.map(({ label, key }) => ({ label, key })),
    }))
    const menu: PageMenu = { groups, isEnabled: isFree() }
    const text = JSON.stringify(menu)
    if (text !== published) attempt(rpc.call('desktop.setMenu', menu))
    published = text
  }
  const stopListening = rpc.listen(({ event, data }) => {
    if (event !== 'runAction' || !isFree()) return
    menuGroups()
      .filter(({ title }) => title === data.group)
      .flatMap(({ actions }) => actions)
      .find(({ label }) => label === data.label)
      ?.run()
  })
  const timer = setInterval(publish, LOOK_MS)
  publish()
  return () => {
    clearInterval(timer)
    stopListening()
  }
}
