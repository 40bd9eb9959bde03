// What only the desktop app can do. Under `sluice ui` these calls are refused as `unavailable`.
import { z } from 'zod'
import { takes } from './api-call.ts'

export const desktopApi = {
  /** The system's dialog for choosing a file or a folder. Null if it was cancelled. */
  'desktop.choosePath': takes(z.object({ kind: z.enum(['file', 'folder']) })).gives<string | null>(),
}

export type DesktopMethod = keyof typeof desktopApi

export interface DesktopEvents {
  /** The user clicked the system's notification of this hold. */
  showHold: { id: string }
}
