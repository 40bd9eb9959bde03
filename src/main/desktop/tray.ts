import { join } from 'node:path'
import { app, BrowserWindow, Menu, Tray, nativeImage } from 'electron'
import { hostedText, waitingText, type Activity } from './presence.ts'

const IS_MAC = process.platform === 'darwin'

interface Choices {
  open(): void
  review(): void
}

/** The tray item, and the badge on the dock or the taskbar. Gives what keeps them up to date. */
export function showInTray(resources: string, choices: Choices): (activity: Activity) => void {
  const image = (name: string) => nativeImage.createFromPath(join(resources, 'tray', `${name}.png`))
  // macOS tints an image whose name ends in Template, and has room for the count beside it.
  const iconFor = (waiting: number) => image(IS_MAC ? 'idleTemplate' : waiting > 0 ? 'waiting' : 'idle')
  const tray = new Tray(iconFor(0))
  if (!IS_MAC) tray.on('click', () => choices.open())
  app.on('quit', () => tray.destroy())

  let shown = { waiting: -1, hosted: '' }
  const markTaskbar = (window: BrowserWindow) => {
    if (process.platform !== 'win32') return
    const isWaiting = shown.waiting > 0
    window.setOverlayIcon(isWaiting ? image('badge') : null, waitingText(shown.waiting))
    window.flashFrame(isWaiting && !window.isFocused())
  }
  app.on('browser-window-focus', (_event, window) => markTaskbar(window))

  return (activity) => {
    const [{ waiting }, hosted] = [activity, hostedText(activity)]
    if (tray.isDestroyed() || (waiting === shown.waiting && hosted === shown.hosted)) return
    shown = { waiting, hosted }
    tray.setImage(iconFor(waiting))
    tray.setToolTip(`Sluice: ${waitingText(waiting).toLowerCase()}`)
    if (IS_MAC) tray.setTitle(waiting > 0 ? String(waiting) : '')
    tray.setContextMenu(
      Menu.buildFromTemplate([
        { label: 'Open Sluice', click: () => choices.open() },
        { type: 'separator' },
        { label: waitingText(waiting), enabled: waiting > 0, click: () => choices.review() },
        { label: `Hosting ${hosted}`, enabled: false, visible: hosted !== '' },
        { type: 'separator' },
        { label: hosted ? `Stop ${hosted} and quit` : 'Quit', click: () => app.quit() },
      ]),
    )
    app.setBadgeCount(waiting)
    BrowserWindow.getAllWindows().forEach(markTaskbar)
  }
}
