import { BrowserWindow, nativeTheme } from 'electron'
import type { Installation } from '../system/installation.ts'
import { PAGE_URL } from './page.ts'

export async function openWindow(installation: Installation): Promise<void> {
  const window = new BrowserWindow({
    title: 'Sluice',
    width: 1360,
    height: 860,
    minWidth: 900,
    minHeight: 520,
    autoHideMenuBar: true,
    backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
    webPreferences: {
      preload: installation.preload,
      sandbox: true,
      contextIsolation: true,
      nodeIntegration: false,
      // The spelling checker would download dictionaries.
      spellcheck: false,
    },
  })
  const { webContents } = window
  webContents.setWindowOpenHandler(() => ({ action: 'deny' }))
  webContents.on('will-navigate', (event, url) => {
    if (url !== PAGE_URL) event.preventDefault()
  })
  webContents.session.setPermissionRequestHandler((_contents, permission, answer) =>
    answer(permission === 'clipboard-sanitized-write'),
  )
  await window.loadURL(PAGE_URL)
}
