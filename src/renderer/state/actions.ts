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

export const SHORTCUTS = {
  palette: { key: 'Mod+K', does: 'Find any action, session, filter or problem' },
  filter: { key: '/', does: 'Filter calls' },
  step: { key: '↑ ↓', does: 'Previous or next row' },
  page: { key: 'PgUp PgDn', does: 'A page up or down' },
  ends: { key: 'Home End', does: 'First or last row' },
  tabs: { key: '1–7', does: 'Switch between the tabs of a call' },
  complete: { key: 'Ctrl+Space', does: 'List what could come next in the filter' },
  star: { key: 'S', does: 'Star the call, or unstar it' },
  note: { key: 'N', does: 'Write a note on the call' },
  replay: { key: 'G', does: 'Send the call again, or play or pause a replay' },
  edit: { key: 'E', does: 'Edit the call and send it, or call the tool' },
  compare: { key: 'C', does: 'Compare the call with another' },
  send: { key: 'Mod+Enter', does: 'Send the edited call, or run the script' },
  stepOn: { key: '.', does: 'Replay the next call of a session' },
  stop: { key: 'Mod+.', does: 'Stop a replay or a script' },
  problems: { key: 'P', does: 'Open the problems' },
  follow: { key: 'F', does: 'Follow new calls, or stop' },
  activity: { key: 'A', does: 'Choose a time in the activity strip' },
  zoomBack: { key: 'Z', does: 'Go back to the time before' },
  waterfall: { key: '= - 0', does: 'Zoom the waterfall in or out, or fit it to the rows' },
  pan: { key: '[ ]', does: 'Move the waterfall earlier or later' },
  wide: { key: 'W', does: 'Widen the waterfall, or narrow it' },
  sequence: { key: 'V', does: 'Show the sequence, or the table' },
  log: { key: 'L', does: 'Show or hide the log' },
  reveal: { key: 'R', does: 'Reveal or mask the secrets of a call' },
  close: { key: 'Escape', does: 'Leave the filter, or close the call' },
  rename: { key: 'F2', does: 'Rename the session' },
  intercept: { key: 'I', does: 'Open Intercept and the breakpoints' },
  waiting: { key: 'Mod+J', does: 'Move the focus to the waiting call' },
  save: { key: 'Mod+S', does: 'Save the policy or the mock' },
  settings: { key: 'Mod+,', does: 'Open the settings' },
  shortcuts: { key: '?', does: 'List the shortcuts' },
}

export function keyOf({ key, ctrlKey, metaKey }: KeyboardEvent): string {
  return (ctrlKey || metaKey ? 'Mod+' : '') + (key.length === 1 ? key.toUpperCase() : key)
}
