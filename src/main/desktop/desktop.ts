// Joins the service to the window, the menu bar and the tray.
import { homedir } from 'node:os'
import { app, Menu, nativeTheme, shell } from 'electron'
import type { PageMenu } from '../../shared/desktop.ts'
import { UserError } from '../../shared/errors.ts'
import { Service } from '../service/service.ts'
import { launcherFile, logFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { fileLog, traceOf } from '../system/log-file.ts'
import { readSettings } from '../system/settings-file.ts'
import { findTool, setTool } from './command-line-tool.ts'
import { choosePath, chooseSavePath } from './dialogs.ts'
import { alertOnHolds } from './hold-alerts.ts'
import { carryOverIpc } from './ipc.ts'
import { manageLifetime } from './lifetime.ts'
import { loginSwitch } from './login-item.ts'
import { menuTemplate, withoutPage } from './menu-template.ts'
import { notifier } from './notifications.ts'
import { reasonToStay, type Activity } from './presence.ts'
import type { Profile } from './profile.ts'
import { recoverFromCrashes } from './recovery.ts'
import { alertOnNewServers } from './server-alerts.ts'
import { adoptLoginPath } from './shell-path.ts'
import { showInTray } from './tray.ts'
import { MainWindow } from './window.ts'

/** Gives what takes the page's actions. */
function showMenuBar(window: MainWindow): (menu: PageMenu) => void {
  let latest: PageMenu = { groups: [], isEnabled: true }
  const update = (menu: PageMenu) => {
    latest = menu
    const template = menuTemplate(menu, {
      platform: process.platform,
      isPackaged: app.isPackaged,
      hasPage: () => window.contents?.isFocused() ?? false,
      run: (data) => window.show({ event: 'runAction', data }),
    })
    Menu.setApplicationMenu(Menu.buildFromTemplate(template))
  }
  update(latest)
  window.on('opened', (opened) => opened.on('closed', () => update(withoutPage(latest))))
  return update
}

/** Gives the activity, which it keeps up to date. */
function showActivity(service: Service, window: MainWindow, home: string, resources: string): Activity {
  const activity = { waiting: 0, routes: 0, hostsGateway: false }
  const showHold = (id: string) => window.show({ event: 'showHold', data: { id } })
  const updateTray = showInTray(resources, {
    open: () => window.show(),
    review: () => showHold(service.holds.findLast(({ status }) => status === 'pending')?.id ?? ''),
  })
  const updateAlerts = alertOnHolds({
    notify: notifier(home, showHold),
    setBadge: (waiting) => updateTray(Object.assign(activity, { waiting })),
  })
  service.listen(({ event, data }) => {
    if (event === 'holds') updateAlerts(data)
    if (event === 'gateway')
      updateTray(
        Object.assign(activity, { hostsGateway: data.state === 'running' || data.state === 'starting' }),
      )
    if (event === 'routes')
      updateTray(Object.assign(activity, { routes: data.filter(({ state }) => state === 'running').length }))
  })
  updateAlerts(service.holds)
  return activity
}

function announceNewServers(service: Service, window: MainWindow, home: string): void {
  const update = alertOnNewServers(
    notifier(home, () => window.show()),
    () => window.contents !== undefined,
  )
  service.listen(({ event, data }) => {
    if (event === 'clients') update(data)
  })
  service.watchClients()
}

async function learnPath(profile: Profile): Promise<string> {
  if (process.platform === 'win32') return process.env.PATH ?? ''
  const loginPath = await adoptLoginPath(process.env, profile.memory.loginPath)
  if (loginPath) profile.remember({ loginPath })
  else fileLog.warn('The login shell did not give its PATH, so commands may need their full paths.')
  return loginPath ?? process.env.PATH ?? ''
}

export function openDesktop(home: string, installation: Installation, profile: Profile) {
  const window = new MainWindow(installation, profile)
  const setMenu = showMenuBar(window)
  const login = loginSwitch(home)
  const toolPlace = learnPath(profile).then((path) => ({
    platform: process.platform,
    userHome: homedir(),
    path,
    launcher: launcherFile(home),
  }))

  const service = new Service(home, installation, {
    'desktop.choosePath': choosePath,
    'desktop.chooseSavePath': chooseSavePath,
    async 'desktop.reveal'({ what }) {
      if (what === 'log') shell.showItemInFolder(logFile(home))
      const failure = what === 'home' && (await shell.openPath(home))
      if (failure) throw new UserError(`Could not open ${home}: ${failure}`)
      return null
    },
    'desktop.setMenu'(menu) {
      setMenu(menu)
      window.notePageReady()
      return null
    },
    'desktop.tool': async () => findTool(await toolPlace),
    'desktop.setTool': async ({ on }) => setTool(await toolPlace, on),
    'desktop.loginItem': () => login.read(),
    'desktop.setLoginItem'({ on }) {
      login.set(on)
      return login.read()
    },
  })
  carryOverIpc(service, window)

  nativeTheme.themeSource = readSettings(home).settings.theme
  service.listen(({ event, data }) => {
    if (event === 'settings') nativeTheme.themeSource = data.theme
  })
  const activity = showActivity(service, window, home, installation.resources)
  announceNewServers(service, window, home)
  window.on('opened', (opened) => recoverFromCrashes(opened, logFile(home)))
  manageLifetime(window, profile, {
    reasonToStay: () => reasonToStay(activity, login.read().isOn),
    close: () => service.close(),
  })
  try {
    login.repair?.()
  } catch (error) {
    fileLog.warn(`Could not repair the login item: ${traceOf(error)}`)
  }
  return { service, window }
}
