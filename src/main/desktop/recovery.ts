import { shell, type BrowserWindow } from 'electron'
import { Backoff } from '../system/backoff.ts'
import { fileLog } from '../system/log-file.ts'
import { ask } from './dialogs.ts'

const MOST_RELOADS = 3

/** Loads the page again when its process dies, and asks first if that keeps happening. */
export function recoverFromCrashes(window: BrowserWindow, logFile: string): void {
  const { webContents } = window
  const backoff = new Backoff()
  const reload = () => {
    if (!window.isDestroyed()) webContents.reload()
  }
  const offerReload = async (reason: string) => {
    const choice = await ask(window, {
      message: 'The window keeps crashing',
      detail: `The cause given is "${reason}". Traffic still passes and is recorded.`,
      buttons: ['Reload', 'Show the log and reload', 'Close the window'],
    })
    if (choice === 1) shell.showItemInFolder(logFile)
    if (choice === 2) window.close()
    else reload()
  }
  webContents.on('render-process-gone', (_event, { reason, exitCode }) => {
    if (reason === 'clean-exit') return
    fileLog.error(`The window's process is gone: ${reason}, code ${exitCode}.`)
    const delay = backoff.fail(performance.now())
    if (backoff.failures > MOST_RELOADS) void offerReload(reason)
    else setTimeout(reload, delay)
  })
  webContents.on('unresponsive', () => fileLog.warn('The window does not respond.'))
  webContents.on('preload-error', (_event, _file, error) =>
    fileLog.error(`The preload failed: ${error.message}`),
  )
}
