// What the service says about itself: its version, notices and settings.
import { create } from 'zustand'
import type { AppInfo } from '../../shared/api.ts'
import type { Notice } from '../../shared/model.ts'
import type { Settings } from '../../shared/settings.ts'
import { onEpoch, rpc } from '../api/connection.ts'
import { attempt } from './toast.ts'

export const useService = create<{ info: AppInfo | null; settings: Settings | null; notices: Notice[] }>(
  () => ({
    info: null,
    settings: null,
    notices: [],
  }),
)

export function syncService(): void {
  onEpoch(() => {
    attempt(rpc.call('app.info', {}).then((info) => useService.setState({ info, notices: info.notices })))
    attempt(rpc.call('settings.get', {}).then((settings) => useService.setState({ settings })))
  })
  rpc.listen((message) => {
    if (message.event === 'notices') useService.setState({ notices: message.data })
    if (message.event === 'settings') useService.setState({ settings: message.data })
  })
}

export async function updateSettings(change: Partial<Settings>): Promise<void> {
  useService.setState({ settings: await rpc.call('settings.update', change) })
}

export function dismissNotice(notice: Notice): void {
  useService.setState(({ notices }) => ({ notices: notices.filter((other) => other !== notice) }))
}
