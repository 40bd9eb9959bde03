import { join } from 'node:path'
import { app, dialog } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { makeFolder } from '../system/files.ts'
import { dataFolder, logFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { fileLog, keepLog, traceOf } from '../system/log-file.ts'
import { VERSION } from '../system/version.ts'
import { openDesktop } from './desktop.ts'
import { lockDown } from './lockdown.ts'
import { startsHidden } from './login-item.ts'
import { declarePageScheme, servePage } from './page.ts'
import { idOfFolder, Profile } from './profile.ts'

/** Electron's lock belongs to a profile, so each data folder gets its own. It lies outside, as that may be read-only. */
function claim(home: string): Profile | undefined {
  const folder = join(app.getPath('userData'), 'profiles', idOfFolder(home))
  makeFolder(folder)
  app.setPath('userData', folder)
  return app.requestSingleInstanceLock() ? new Profile(folder) : undefined
}

async function start(home: string, installation: Installation): Promise<void> {
  const profile = claim(home)
  if (!profile) return app.exit()
  keepLog(home)
  // Electron's own answer to an uncaught error is a dialog that blocks every route. The log has the error.
  process.on('uncaughtException', () => {})
  process.on('unhandledRejection', (error) => fileLog.error(`Unhandled: ${traceOf(error)}`))
  // Windows shows notifications only for an id that it knows: the installer's `appId`, or a program's path.
  if (process.platform === 'win32')
    app.setAppUserModelId(app.isPackaged ? 'app.sluice.desktop' : process.execPath)
  app.setAboutPanelOptions({
    applicationName: 'Sluice',
    applicationVersion: VERSION,
    iconPath: join(installation.resources, 'tray', 'idle@2x.png'),
  })
  declarePageScheme()

  await app.whenReady()
  lockDown()
  servePage(installation.renderer)
  const { service, window } = openDesktop(home, installation, profile)
  const launch = (argv: string[], isHidden: boolean) => {
    if (!isHidden) window.show()
    if (argv.includes('--demo')) service.startDemo().catch((error: unknown) => fileLog.error(traceOf(error)))
  }
  app.on('second-instance', (_event, argv) => launch(argv, argv.includes('--hidden')))
  app.on('activate', () => window.show())
  launch(process.argv, startsHidden())
}

export function runDesktop(installation: Installation): void {
  // A login item can carry arguments, but no variables.
  const chosen = app.commandLine.getSwitchValue('home')
  if (chosen) process.env.SLUICE_HOME = chosen
  const home = dataFolder()
  start(home, installation).catch((error: unknown) => {
    fileLog.error(`Could not start: ${traceOf(error)}`)
    dialog.showErrorBox('Sluice could not start', `${messageOf(error)}\n\nThe log is ${logFile(home)}.`)
    app.exit(1)
  })
}
