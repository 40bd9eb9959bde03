import { FolderOpen, ScrollText, SquareTerminal } from 'lucide-react'
import { create } from 'zustand'
import type { CommandLineTool } from '../../shared/desktop.ts'
import { rpc } from '../api/connection.ts'
import type { Action, ActionGroup } from '../state/actions.ts'
import { showScreen } from '../state/navigation.ts'
import { attempt, showToast } from '../state/toast.ts'

export const useTool = create<{ tool: CommandLineTool | null }>(() => ({ tool: null }))

export const loadTool = () => attempt(rpc.call('desktop.tool', {}).then((tool) => useTool.setState({ tool })))

export async function setTool(on: boolean): Promise<void> {
  const tool = await rpc.call('desktop.setTool', { on })
  useTool.setState({ tool })
  showToast(on ? 'Installed the command-line tool' : 'Removed the command-line tool')
}

const installTool: Action = {
  label: 'Install command-line tool',
  icon: SquareTerminal,
  run() {
    // Its row there says where it went, and whether a terminal will find it.
    showScreen('settings')
    attempt(setTool(true))
  },
}

export const showLog: Action = {
  label: 'Show the log file',
  icon: ScrollText,
  run: () => attempt(rpc.call('desktop.reveal', { what: 'log' })),
}

export const openDataFolder: Action = {
  label: 'Open the data folder',
  icon: FolderOpen,
  run: () => attempt(rpc.call('desktop.reveal', { what: 'home' })),
}

export const desktopActions = (): ActionGroup[] =>
  window.sluice
    ? [
        { title: 'Command line', menu: 'file', actions: [installTool] },
        { title: 'Files', menu: 'help', actions: [showLog, openDataFolder] },
      ]
    : []
