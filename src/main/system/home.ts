import { homedir } from 'node:os'
import { join, resolve } from 'node:path'

/** Everything under the data folder is for its owner alone. */
export const FOLDER_MODE = 0o700
export const FILE_MODE = 0o600

export const usualDataFolder = (): string => join(homedir(), '.sluice')

export function dataFolder(): string {
  const chosen = process.env.SLUICE_HOME
  if (!chosen) return usualDataFolder()
  // Client configs hand their variables over without a shell, so nothing has expanded the tilde.
  return resolve(/^~(?:[\\/]|$)/.test(chosen) ? join(homedir(), chosen.slice(1)) : chosen)
}

export const journalFolder = (home: string): string => join(home, 'journal')
export const databaseFile = (home: string): string => join(home, 'sluice.db')
export const routesFile = (home: string): string => join(home, 'routes.json')
export const gatewayFile = (home: string): string => join(home, 'gateway.json')
export const outgoingFile = (home: string): string => join(home, 'outgoing.json')
export const oauthFolder = (home: string): string => join(home, 'oauth')
export const launcherFile = (home: string): string =>
  join(home, 'bin', process.platform === 'win32' ? 'sluice.cmd' : 'sluice')
export const logFile = (home: string): string => join(home, 'logs', 'sluice.log')
export const settingsFile = (home: string): string => join(home, 'settings.json')
