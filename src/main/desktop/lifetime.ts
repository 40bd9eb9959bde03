// When closing the window ends the app, and how it ends.
import { setTimeout as sleep } from 'node:timers/promises'
import { app } from 'electron'
import { fileLog, traceOf } from '../system/log-file.ts'
import { ask } from './dialogs.ts'
import type { Profile } from './profile.ts'
import type { MainWindow } from './window.ts'

/** Long enough for a route's server to be asked, then told, then made to stop. */
const LONGEST_QUIT_MS = 10_000

const IS_MAC = process.platform === 'darwin'

interface Life {
  reasonToStay(): string | undefined
  close(): Promise<void>
}

export function manageLifetime(mainWindow: MainWindow, profile: Profile, life: Life): void {
  let isQuitting = false
  let isClosing = false

  mainWindow.on('opened', (window) => {
    const explainTray = async (reason: string) => {
      const choice = await ask(window, {
        message: `Sluice keeps running in the ${IS_MAC ? 'menu bar' : 'tray'}`,
        detail: `${reason} To get the window back, use its icon there or start Sluice again.`,
        buttons: ['Keep running', 'Quit'],
      })
      profile.remember({ hasExplainedTray: true })
      if (choice === 1) app.quit()
      else if (!window.isDestroyed()) window.close()
    }
    window.on('close', (event) => {
      const reason = !isQuitting && !profile.memory.hasExplainedTray && life.reasonToStay()
      if (!reason) return
      event.preventDefault()
      void explainTray(reason)
    })
  })

  app.on('window-all-closed', () => {
    if (!IS_MAC && !life.reasonToStay()) app.quit()
  })
  app.on('before-quit', () => (isQuitting = true))
  app.on('will-quit', (event) => {
    event.preventDefault()
    if (isClosing) return
    isClosing = true
    const impatience = sleep(LONGEST_QUIT_MS).then(() => fileLog.warn('Quitting took too long.'))
    void Promise.race([life.close(), impatience])
      .catch((error: unknown) => fileLog.error(`While quitting: ${traceOf(error)}`))
      .finally(() => app.exit())
  })
}
