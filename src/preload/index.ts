import { contextBridge, ipcRenderer } from 'electron'
import { IPC_CHANNEL, type DesktopBridge, type RpcMessage } from '../shared/rpc.ts'

const bridge: DesktopBridge = {
  send: (request) => ipcRenderer.send(IPC_CHANNEL, request),
  listen: (listener) => void ipcRenderer.on(IPC_CHANNEL, (_event, message: RpcMessage) => listener(message)),
}

contextBridge.exposeInMainWorld('sluice', bridge)
