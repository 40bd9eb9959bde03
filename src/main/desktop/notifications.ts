import { app, BrowserWindow, Notification } from 'electron'
import { IPC_CHANNEL, type RpcEvent } from '../../shared/rpc.ts'
import type { Service } from '../service/service.ts'
import type { Installation } from '../system/installation.ts'
import { alertOnHolds } from './hold-alerts.ts'
import { openWindow } from './window.ts'

async function showHold(installation: Installation, id: string): Promise<void> {
  if (BrowserWindow.getAllWindows().length === 0) await openWindow(installation)
  const [window] = BrowserWindow.getAllWindows()
  if (!window) return
  if (window.isMinimized()) window.restore()
  window.show()
  window.webContents.send(IPC_CHANNEL, { event: 'showHold', data: { id } } satisfies RpcEvent)
}

/** Only a click brings the window forward: a person who is typing elsewhere must not approve by accident. */
export function notifyOfHolds(service: Service, installation: Installation): void {
  // Windows shows notifications only for an app with an id. An installer registers its own.
  if (process.platform === 'win32' && !app.isPackaged) app.setAppUserModelId(process.execPath)
  const update = alertOnHolds({
    notify(id, text) {
      if (!Notification.isSupported()) return () => {}
      const notification = new Notification(text)
      notification.on('click', () => void showHold(installation, id))
      notification.show()
      return () => notification.close()
    },
    setBadge(count) {
      app.setBadgeCount(count)
      // Windows has no badge count, so the taskbar button asks for attention.
      if (process.platform === 'win32')
        for (const window of BrowserWindow.getAllWindows())
          window.flashFrame(count > 0 && !window.isFocused())
    },
  })
  service.listen((message) => {
    if (message.event === 'holds') update(message.data)
  })
  update(service.holds)
}
