import { app, BrowserWindow, dialog } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { Service } from '../service/service.ts'
import { dataFolder } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { choosePath } from './dialogs.ts'
import { carryOverIpc } from './ipc.ts'
import { notifyOfHolds } from './notifications.ts'
import { declarePageScheme, servePage } from './page.ts'
import { openWindow } from './window.ts'

export function runDesktop(installation: Installation): void {
  declarePageScheme()
  const service = new Service(dataFolder(), installation, { 'desktop.choosePath': choosePath })
  let isClosed = false

  app.on('window-all-closed', () => {
    if (process.platform !== 'darwin') app.quit()
  })
  app.on('will-quit', (event) => {
    if (isClosed) return
    event.preventDefault()
    isClosed = true
    void service.close().finally(() => app.quit())
  })

  const start = async () => {
    await app.whenReady()
    servePage(installation.renderer)
    carryOverIpc(service)
    notifyOfHolds(service, installation)
    app.on('activate', () => {
      if (BrowserWindow.getAllWindows().length === 0) void openWindow(installation)
    })
    await openWindow(installation)
    if (process.argv.includes('--demo')) await service.startDemo()
  }
  start().catch((error: unknown) => dialog.showErrorBox('Sluice ran into a problem', messageOf(error)))
}
