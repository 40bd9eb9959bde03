import { Command, Keyboard, Monitor, Moon, Sun, Undo2 } from 'lucide-react'
import { THEMES } from '../../shared/settings.ts'
import { waitingActions } from '../approvals/actions.ts'
import { clientActions } from '../connect/actions.ts'
import { compareFiles } from '../diff/actions.ts'
import { askActions } from '../intercept/actions.ts'
import { addCommand, addRemote } from '../routes/actions.ts'
import { desktopActions } from '../settings/actions.ts'
import { importRecording } from '../share/actions.ts'
import { keyOf, SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { showOverlay, showScreen, useNavigation, type ScreenId } from '../state/navigation.ts'
import { updateSettings } from '../state/service.ts'
import { attempt, undoLast, useToast } from '../state/toast.ts'
import { focusOn, TABLE_ID } from '../traffic/actions.ts'
import { SCREEN_IDS, SCREENS } from './screens.ts'

const THEME_ICONS = { system: Monitor, light: Sun, dark: Moon }

export const openPalette: Action = {
  label: 'Command palette',
  icon: Command,
  key: SHORTCUTS.palette.key,
  run: () => showOverlay('palette'),
}

export const openShortcuts: Action = {
  label: 'Keyboard shortcuts',
  icon: Keyboard,
  key: SHORTCUTS.shortcuts.key,
  run: () => showOverlay('shortcuts'),
}

const undo: Action = { label: 'Undo', icon: Undo2, key: SHORTCUTS.undo.key, run: undoLast }

export function goTo(id: ScreenId): Action {
  const { title, icon, key } = SCREENS[id]
  const run = () => {
    showScreen(id)
    if (id === 'traffic') focusOn(TABLE_ID)
  }
  return { label: title, icon, key, run }
}

export function availableActions(): ActionGroup[] {
  const themes = THEMES.map((theme) => ({
    label: `Use the ${theme} theme`,
    icon: THEME_ICONS[theme],
    run: () => attempt(updateSettings({ theme })),
  }))
  return [
    { title: 'Waiting', actions: waitingActions() },
    { title: 'Just now', actions: useToast.getState().toast?.undo ? [undo] : [] },
    ...(SCREENS[useNavigation.getState().screen].actions?.() ?? []),
    { title: 'Go to', menu: 'go', actions: SCREEN_IDS.map(goTo) },
    { title: 'Help', menu: 'help', actions: [openShortcuts] },
    { title: 'Intercept', actions: askActions() },
    { title: 'Clients', actions: clientActions },
    { title: 'New route', menu: 'file', actions: [addRemote, addCommand] },
    { title: 'Recordings', menu: 'file', actions: [importRecording] },
    { title: 'Compare', menu: 'file', actions: [compareFiles] },
    { title: 'Theme', menu: 'view', actions: themes },
    ...desktopActions(),
  ]
}

export function runShortcut(event: KeyboardEvent): void {
  const target = event.target instanceof Element ? event.target : document.body
  const key = keyOf(event)
  // A radio button or a checkbox cancels every Enter, though it has no use for this one.
  const isHandled =
    event.defaultPrevented && !(key === 'Mod+Enter' && target.matches('[role=radio], [role=checkbox]'))
  if (isHandled || event.altKey || target.closest('.popup')) return
  if (target.matches('input, select, textarea:not([readonly]), .code-editor *') && !key.startsWith('Mod+'))
    return
  const actions = [openPalette, ...availableActions().flatMap((group) => group.actions)]
  const action = actions.find((each) => each.key === key)
  if (!action) return
  event.preventDefault()
  action.run()
}
