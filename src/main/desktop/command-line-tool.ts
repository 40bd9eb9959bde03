// Puts `sluice` on PATH: a link to the launcher, or on Windows a batch file that runs it.
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { delimiter, join, resolve, sep } from 'node:path'
import type { CommandLineTool } from '../../shared/desktop.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { makeFolder } from '../system/files.ts'

export interface ToolPlace {
  platform: NodeJS.Platform
  userHome: string
  /** A terminal's PATH. */
  path: string
  launcher: string
}

/** Only folders that are meant for this: others on PATH belong to a version manager or a project. */
function foldersFor({ platform, userHome }: ToolPlace): [string, ...string[]] {
  if (platform === 'win32') return [join(userHome, 'AppData', 'Local', 'Microsoft', 'WindowsApps')]
  const shared = platform === 'darwin' ? ['/usr/local/bin', '/opt/homebrew/bin'] : []
  return [join(userHome, '.local', 'bin'), join(userHome, 'bin'), ...shared]
}

/** cmd reads a batch file in the console's code page, so the user's name is left to a variable. */
function batchFile({ launcher, userHome }: ToolPlace): string {
  const inHome = launcher.startsWith(userHome + sep)
  const rest = launcher.slice(inHome ? userHome.length : 0).replaceAll('%', '%%')
  return `@"${inHome ? '%USERPROFILE%' : ''}${rest}" %*\r\n`
}

function stateOf(file: string, place: ToolPlace): CommandLineTool['state'] {
  try {
    if (!lstatSync(file, { throwIfNoEntry: false })) return 'absent'
  } catch {
    return 'absent' // Writing it will fail too, and say why.
  }
  try {
    const isOurs =
      place.platform === 'win32'
        ? readFileSync(file, 'utf8') === batchFile(place)
        : readlinkSync(file) === place.launcher
    return isOurs ? 'installed' : 'taken'
  } catch {
    return 'taken'
  }
}

function canWriteIn(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK)
    return true
  } catch {
    return false
  }
}

export function findTool(place: ToolPlace): CommandLineTool {
  const isWindows = place.platform === 'win32'
  const fileIn = (folder: string) => join(folder, isWindows ? 'sluice.cmd' : 'sluice')
  const spelling = (folder: string) => (isWindows ? resolve(folder).toLowerCase() : resolve(folder))
  const searched = place.path.split(delimiter).filter(Boolean)
  const rank = (folder: string) => searched.map(spelling).indexOf(spelling(folder))

  const folders = foldersFor(place)
  const folder =
    folders.find((each) => stateOf(fileIn(each), place) === 'installed') ??
    folders.find((each) => rank(each) >= 0 && canWriteIn(each)) ??
    folders[0]
  const file = fileIn(folder)
  const earlier = searched.slice(0, Math.max(0, rank(folder))).map(fileIn)
  const shadowedBy = earlier.find(
    (other) => existsSync(other) && other !== place.launcher && stateOf(other, place) === 'taken',
  )
  return {
    file,
    folder,
    state: stateOf(file, place),
    isOnPath: rank(folder) >= 0,
    shadowedBy: shadowedBy ?? null,
  }
}

export function setTool(place: ToolPlace, on: boolean): CommandLineTool {
  const { file, folder, state } = findTool(place)
  if (on && state === 'taken')
    throw new UserError(`${file} is not this app's, so it was left alone. Remove it, then try again.`)
  try {
    if (!on && state === 'installed') rmSync(file)
    if (on && state === 'absent') {
      makeFolder(folder)
      if (place.platform === 'win32') writeFileSync(file, batchFile(place), { flag: 'wx' })
      else symlinkSync(place.launcher, file)
    }
  } catch (error) {
    throw new UserError(`Could not ${on ? 'write' : 'remove'} ${file}: ${messageOf(error)}`)
  }
  return findTool(place)
}
