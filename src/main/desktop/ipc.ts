import { BrowserWindow, ipcMain, type WebContents } from 'electron'
import { IPC_CHANNEL, type RpcMessage } from '../../shared/rpc.ts'
import type { Service } from '../service/service.ts'
import { PAGE_URL } from './page.ts'

function send(contents: WebContents, message: RpcMessage): void {
  if (!contents.isDestroyed()) contents.send(IPC_CHANNEL, message)
}

export function carryOverIpc(service: Service): void {
  ipcMain.on(IPC_CHANNEL, ({ sender, senderFrame }, request: unknown) => {
    const isOurPage = senderFrame === sender.mainFrame && senderFrame.url.startsWith(PAGE_URL)
    if (isOurPage) void service.handle(request).then((reply) => send(sender, reply))
  })
  service.listen((event) => {
    for (const window of BrowserWindow.getAllWindows()) send(window.webContents, event)
  })
}
