import { homedir } from 'node:os'
import { app } from 'electron'
import type { LoginItem } from '../../shared/desktop.ts'
import { UserError } from '../../shared/errors.ts'
import { usualDataFolder } from '../system/home.ts'
import {
  autostartFile,
  isAutostarted,
  lastingExecutable,
  repairAutostart,
  setAutostart,
} from './autostart.ts'
import { idOfFolder } from './profile.ts'

export interface LoginSwitch {
  read(): LoginItem
  set(on: boolean): void
  repair?(): void
}

function onMac(isUsual: boolean): LoginSwitch {
  // A login item there takes no arguments.
  if (!isUsual || !app.isPackaged) {
    const problem = 'On macOS only the installed app, with the usual data folder, can start at login.'
    return {
      read: () => ({ isOn: false, problem }),
      set() {
        throw new UserError(problem, 'unavailable')
      },
    }
  }
  return {
    read() {
      const { openAtLogin, status } = app.getLoginItemSettings()
      const problem =
        status === 'requires-approval' ? 'Allow Sluice under Login Items in System Settings.' : null
      return { isOn: openAtLogin, problem }
    },
    set: (openAtLogin) => app.setLoginItemSettings({ openAtLogin }),
  }
}

/** Each data folder has a login item of its own. */
export function loginSwitch(home: string): LoginSwitch {
  const isUsual = home === usualDataFolder()
  if (process.platform === 'darwin') return onMac(isUsual)
  const name = isUsual ? 'sluice' : `sluice-${idOfFolder(home)}`
  const args = [
    ...(app.isPackaged ? [] : [app.getAppPath()]),
    '--hidden',
    ...(isUsual ? [] : [`--home=${home}`]),
  ]

  if (process.platform === 'win32') {
    // Electron joins these with spaces, as they are.
    const item = { path: `"${process.execPath}"`, args: args.map((word) => `"${word}"`) }
    const isListed = () =>
      app.getLoginItemSettings(item).launchItems.some((each) => each.name === name && each.enabled)
    return {
      read: () => ({ isOn: isListed(), problem: null }),
      set: (openAtLogin) => app.setLoginItemSettings({ ...item, name, openAtLogin }),
    }
  }

  const file = autostartFile(process.env, homedir(), name)
  const command = [lastingExecutable(process.env, process.execPath), ...args]
  return {
    read: () => ({ isOn: isAutostarted(file), problem: null }),
    set: (on) => setAutostart(file, command, on),
    repair() {
      if (app.isPackaged) repairAutostart(file, command)
    },
  }
}

export const startsHidden = (): boolean =>
  process.argv.includes('--hidden') ||
  (process.platform === 'darwin' && app.getLoginItemSettings().wasOpenedAtLogin)
