// What only the desktop app can do. Under `sluice ui` these calls are refused as `unavailable`.
import { z } from 'zod'
import { nothing, takes } from './api-call.ts'

const MENU_PLACES = ['file', 'view', 'go', 'help'] as const

/** A group of the page's actions, as the menu bar needs it. */
const menuGroup = z.object({
  title: z.string(),
  /** Absent for what depends on the screen, which goes under Actions. */
  menu: z.enum(MENU_PLACES).optional(),
  actions: z.array(z.object({ label: z.string(), key: z.string().optional() })),
})
const pageMenu = z.object({ groups: z.array(menuGroup), isEnabled: z.boolean() })
export type MenuGroup = z.output<typeof menuGroup>
export type PageMenu = z.output<typeof pageMenu>

export interface CommandLineTool {
  /** Where `sluice` is, or would be put. */
  file: string
  folder: string
  /** `taken`: a file that is not ours has the name. */
  state: 'installed' | 'absent' | 'taken'
  isOnPath: boolean
  /** Another `sluice` that a shell finds first. */
  shadowedBy: string | null
}

export interface LoginItem {
  isOn: boolean
  /** What stands in the way of starting at login. */
  problem: string | null
}

const on = z.object({ on: z.boolean() })

export const desktopApi = {
  /** The system's dialog for choosing a file or a folder. Null if it was cancelled. */
  'desktop.choosePath': takes(z.object({ kind: z.enum(['file', 'folder']) })).gives<string | null>(),
  /** The same for saving a file, with a name to begin from. */
  'desktop.chooseSavePath': takes(z.object({ name: z.string() })).gives<string | null>(),
  /** In the system's file manager. */
  'desktop.reveal': takes(z.object({ what: z.enum(['log', 'home']) })).gives<null>(),
  /** A page's first also says that it is ready for `showHold` and `runAction`. */
  'desktop.setMenu': takes(pageMenu).gives<null>(),
  'desktop.tool': takes(nothing).gives<CommandLineTool>(),
  'desktop.setTool': takes(on).gives<CommandLineTool>(),
  'desktop.loginItem': takes(nothing).gives<LoginItem>(),
  'desktop.setLoginItem': takes(on).gives<LoginItem>(),
}

export type DesktopMethod = keyof typeof desktopApi

export interface DesktopEvents {
  /** The user clicked the system's notification of this hold. */
  showHold: { id: string }
  /** The user chose this from the menu bar. */
  runAction: { group: string; label: string }
}
