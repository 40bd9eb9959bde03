// An action is one thing the user can do. Menus, buttons, the palette and the keyboard all run the same ones.
import type { LucideIcon } from 'lucide-react'
import type { MenuGroup } from '../../shared/desktop.ts'

export interface Action {
  label: string
  /** For a narrow bar, where the label's first word would mislead. */
  shortLabel?: string
  icon: LucideIcon
  /** In the form that `keyOf` gives. */
  key?: string
  destructive?: boolean
  run: () => void
}

export interface Submenu {
  label: string
  icon: LucideIcon
  actions: Action[]
}

/** Sections, with a line between them. */
export type Menu = (Action | Submenu)[][]

export const actionsOf = (menu: Menu): Action[] =>
  menu.flat().flatMap((entry) => ('actions' in entry ? entry.actions : entry))

export interface ActionGroup {
  title: string
  /** Its place in the desktop's menu bar, if that is not Actions. */
  menu?: MenuGroup['menu']
  actions: Action[]
}

const ANYWHERE = {
  palette: { key: 'Mod+K', does: 'Find any action, session, server, filter or problem' },
  filter: { key: '/', does: 'Filter the calls, or search the list' },
  step: { key: '↑ ↓', does: 'Go to the previous or the next row' },
  page: { key: 'PgUp PgDn', does: 'Go a page up or down' },
  ends: { key: 'Home End', does: 'Go to the first or the last row' },
  tabs: { key: '1–7', does: 'Switch between the tabs of a call or a server' },
  reveal: { key: 'R', does: 'Reveal or mask secrets' },
  close: { key: 'Escape', does: 'Close, clear or go back' },
  undo: { key: 'U', does: 'Undo, while that is offered' },
  waiting: { key: 'Mod+J', does: 'Move the focus to the waiting call' },
  problems: { key: 'P', does: 'Open the problems' },
  settings: { key: 'Mod+,', does: 'Open the settings' },
  shortcuts: { key: '?', does: 'List the shortcuts' },
}
const EDITING = {
  complete: { key: 'Ctrl+Space', does: 'List what could come next' },
  save: { key: 'Mod+S', does: 'Save the policy or the mock' },
  send: { key: 'Mod+Enter', does: 'Send the edited call, or run the script' },
  stepOn: { key: '.', does: 'Replay the next call of a session' },
  stop: { key: 'Mod+.', does: 'Stop a replay or a script' },
}
const ON_A_CALL = {
  replay: { key: 'G', does: 'Replay it, or play or pause a replay' },
  edit: { key: 'E', does: 'Edit and replay it, or call the tool' },
  compare: { key: 'C', does: 'Compare it with another' },
  star: { key: 'S', does: 'Star it, or unstar it' },
  note: { key: 'N', does: 'Write a note on it' },
}
const IN_TRAFFIC = {
  follow: { key: 'F', does: 'Follow new calls, or stop' },
  intercept: { key: 'I', does: 'Open Intercept and the breakpoints' },
  sequence: { key: 'V', does: 'Show the sequence, or the table' },
  log: { key: 'L', does: 'Show or hide the log' },
  activity: { key: 'A', does: 'Choose a time in the activity strip' },
  zoomBack: { key: 'Z', does: 'Go back to the time before' },
  waterfall: { key: '= - 0', does: 'Zoom the waterfall in or out, or fit it' },
  pan: { key: '[ ]', does: 'Move the waterfall earlier or later' },
  wide: { key: 'W', does: 'Widen the waterfall, or narrow it' },
  rename: { key: 'F2', does: 'Rename the session' },
}

export const SHORTCUT_GROUPS = {
  Anywhere: ANYWHERE,
  'Editing and replaying': EDITING,
  'A call': ON_A_CALL,
  Traffic: IN_TRAFFIC,
}

export const SHORTCUTS = { ...ANYWHERE, ...EDITING, ...ON_A_CALL, ...IN_TRAFFIC }

export function keyOf({ key, ctrlKey, metaKey }: KeyboardEvent): string {
  return (ctrlKey || metaKey ? 'Mod+' : '') + (key.length === 1 ? key.toUpperCase() : key)
}
