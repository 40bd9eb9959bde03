import { Notification } from 'electron'
import { readSettings } from '../system/settings-file.ts'
import type { Alerter } from './hold-alerts.ts'

/** Only a click brings the window forward: a person who is typing elsewhere must not approve by accident. */
export const notifier =
  (home: string, open: (id: string) => void): Alerter['notify'] =>
  (id, text) => {
    if (!readSettings(home).settings.notifications || !Notification.isSupported()) return () => {}
    const notification = new Notification(text)
    notification.on('click', () => {
      // After a click Electron lets go of it, and some Linux desktops would show it for good.
      notification.close()
      open(id)
    })
    notification.show()
    return () => notification.close()
  }
