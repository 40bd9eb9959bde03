import { ipcMain } from 'electron'
import { IPC_CHANNEL } from '../../shared/rpc.ts'
import type { Service } from '../service/service.ts'
import { PAGE_URL } from './page.ts'
import { isOnPage } from './trust.ts'
import type { MainWindow } from './window.ts'

/** The app's only channel. It answers the top frame of our own window, while that shows our own page. */
export function carryOverIpc(service: Service, window: MainWindow): void {
  ipcMain.on(IPC_CHANNEL, (event, request: unknown) => {
    const { sender, senderFrame } = event
    if (
      sender !== window.contents ||
      senderFrame !== sender.mainFrame ||
      !isOnPage(senderFrame.url, PAGE_URL)
    )
      return
    // A page that was loaded meanwhile numbers its calls anew, and would take this answer for one of its own.
    const { loads } = window
    void service.handle(request).then((reply) => loads === window.loads && window.send(reply))
  })
  service.listen((event) => window.send(event))
}
