// Tells someone who looks elsewhere that a call waits. On the desktop the service notifies; in a browser the page must.
import { create } from 'zustand'
import { UserError } from '../../shared/errors.ts'
import type { ShownHold } from '../../shared/holds.ts'
import { rpc } from '../api/connection.ts'
import { showScreen } from '../state/navigation.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { showInBar, useHolds } from './state.ts'
import { subjectOf } from './wording.ts'

const WANTED_KEY = 'sluice.notifications'

export const pageCanNotify = !window.sluice && 'Notification' in window

export const useNotifications = create(() => ({
  on: pageCanNotify && localStorage.getItem(WANTED_KEY) === 'true' && Notification.permission === 'granted',
}))

export async function setNotifications(on: boolean): Promise<void> {
  if (on && (await Notification.requestPermission()) !== 'granted')
    throw new UserError('The browser blocks notifications from this page. Allow them in its site settings.')
  localStorage.setItem(WANTED_KEY, String(on))
  useNotifications.setState({ on })
}

function showHold(id: string): void {
  // A window that was opened for this hold has yet to hear of it.
  if (useHolds.getState().holds === null) {
    const stop = useHolds.subscribe(({ holds }) => {
      if (holds === null) return
      stop()
      showHold(id)
    })
    return
  }
  if (showInBar(id)) return
  useHolds.setState({ selected: id })
  showScreen('approvals')
}

/** With no arguments in it: a notification may show on a locked screen. */
function notify(hold: ShownHold): Notification {
  const notification = new Notification(spellHidden(`${subjectOf(hold)} waits for you`), {
    body: spellHidden(`${hold.server} · ${hold.rule}`),
    tag: hold.id,
  })
  notification.onclick = () => {
    window.focus()
    showHold(hold.id)
  }
  return notification
}

export function syncAlerts(): void {
  const title = document.title
  const seen = new Map<string, Notification | undefined>()
  useHolds.subscribe(({ waiting }) => {
    document.title = waiting.length > 0 ? `(${waiting.length}) ${title}` : title
    for (const [id, notification] of seen) {
      if (waiting.some((hold) => hold.id === id)) continue
      notification?.close()
      seen.delete(id)
    }
    const isWanted = useNotifications.getState().on && !document.hasFocus()
    for (const hold of waiting) if (!seen.has(hold.id)) seen.set(hold.id, isWanted ? notify(hold) : undefined)
  })
  rpc.listen((message) => {
    if (message.event === 'showHold') showHold(message.data.id)
  })
}
