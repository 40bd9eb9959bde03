// Starting at login on Linux, where Electron offers nothing: an XDG autostart entry.
import { existsSync, rmSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { readTextFile, replaceFile } from '../system/files.ts'

export function autostartFile(env: NodeJS.ProcessEnv, userHome: string, name: string): string {
  const { XDG_CONFIG_HOME: chosen = '' } = env
  return join(isAbsolute(chosen) ? chosen : join(userHome, '.config'), 'autostart', `${name}.desktop`)
}

/** An AppImage runs from a mount that is gone at the next login. Its variables are inherited by all it starts. */
export const lastingExecutable = ({ APPIMAGE, APPDIR }: NodeJS.ProcessEnv, execPath: string): string =>
  APPIMAGE && APPDIR && execPath.startsWith(APPDIR) ? APPIMAGE : execPath

/** The format escapes twice: once inside the quotes, and once more as a value. */
function execLine(command: string[]): string {
  const words = command.map((word) => `"${word.replaceAll(/["`$\\]/g, '\\$&').replaceAll('%', '%%')}"`)
  return `Exec=${words.join(' ').replaceAll('\\', '\\\\').replaceAll('\n', '\\n')}`
}

/** Desktops switch an entry off by a key, and keep the file. */
export const isAutostarted = (file: string): boolean =>
  existsSync(file) &&
  !/^(?:Hidden\s*=\s*true|X-GNOME-Autostart-enabled\s*=\s*false)/m.test(readTextFile(file))

export function setAutostart(file: string, command: string[], on: boolean): void {
  if (!on) return rmSync(file, { force: true })
  const lines = ['[Desktop Entry]', 'Type=Application', 'Name=Sluice', execLine(command), 'Terminal=false']
  replaceFile(file, lines.join('\n') + '\n')
}

/** Follows an app that has moved, and keeps the entry's other keys. */
export function repairAutostart(file: string, command: string[]): void {
  if (!existsSync(file)) return
  const text = readTextFile(file)
  const repaired = text.replace(/^Exec=.*/m, () => execLine(command))
  if (repaired !== text) replaceFile(file, repaired)
}
