import { execFileSync } from 'node:child_process'
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { isWindows, test } from '../../../e2e/support/test.ts'
import {
  autostartFile,
  isAutostarted,
  lastingExecutable,
  repairAutostart,
  setAutostart,
} from './autostart.ts'
import { findTool, setTool } from './command-line-tool.ts'
import { idOfFolder, Profile } from './profile.ts'
import { adoptLoginPath, askShellForPath, mergedPath } from './shell-path.ts'

const posixTest = test.skipIf(isWindows)

function write(file, text) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text, { mode: 0o700 })
  return file
}

const placeIn = (box, path = '', platform = 'linux') => ({
  platform,
  userHome: box.folder,
  path,
  launcher: write(join(box.home, 'bin/sluice'), '#!/bin/sh\necho "ran $1"\n'),
})

posixTest('the tool goes in a folder on PATH, runs from there, and is removed', ({ box }) => {
  const [bin, other] = [join(box.folder, 'bin'), write(join(box.folder, 'npm/sluice'), '')]
  mkdirSync(bin)
  const place = placeIn(box, `${bin}/`)
  expect(setTool(place, true)).toMatchObject({
    folder: bin,
    state: 'installed',
    isOnPath: true,
    shadowedBy: null,
  })
  expect(setTool(place, true).state).toBe('installed')
  expect(execFileSync('sluice', ['a b'], { env: { PATH: bin }, encoding: 'utf8' })).toBe('ran a b\n')
  expect(findTool({ ...place, path: `${dirname(other)}:${bin}` }).shadowedBy).toBe(other)
  expect(setTool(place, false).state).toBe('absent')
  expect(existsSync(place.launcher)).toBe(true)
  expect(setTool(placeIn(box), true)).toMatchObject({
    folder: join(box.folder, '.local/bin'),
    isOnPath: false,
  })
})

posixTest.for([
  ['file', (file) => writeFileSync(file, 'theirs')],
  ['dangling link', (file) => symlinkSync('gone', file)],
])("someone else's %s is neither replaced nor removed", ([, make], { box }) => {
  mkdirSync(join(box.folder, '.local/bin'), { recursive: true })
  make(join(box.folder, '.local/bin/sluice'))
  expect(() => setTool(placeIn(box), true)).toThrow('left alone')
  expect(setTool(placeIn(box), false).state).toBe('taken')
})

test("for Windows the tool is a batch file without the user's name", ({ box }) => {
  const place = placeIn(box, '', 'win32')
  expect(readFileSync(setTool(place, true).file, 'utf8')).toMatch(
    /^@"%USERPROFILE%.home.bin.sluice" %\*\r\n$/,
  )
  expect(setTool(place, false).state).toBe('absent')
})

test('an autostart entry is quoted, follows the app, and respects being switched off', ({ box }) => {
  const file = autostartFile({ XDG_CONFIG_HOME: 'relative' }, box.folder, 'sluice')
  expect(file).toBe(join(box.folder, '.config/autostart/sluice.desktop'))
  repairAutostart(file, ['/a'])
  expect(isAutostarted(file)).toBe(false)
  setAutostart(file, ['/my apps/50% $x', '--hidden'], true)
  expect(readFileSync(file, 'utf8')).toContain(String.raw`Exec="/my apps/50%% \\$x" "--hidden"`)
  expect(isAutostarted(file)).toBe(true)
  appendFileSync(file, 'Hidden=true\n')
  repairAutostart(file, ['/moved'])
  expect([readFileSync(file, 'utf8').includes('Exec="/moved"\n'), isAutostarted(file)]).toEqual([true, false])
  setAutostart(file, [], false)
  expect(existsSync(file)).toBe(false)

  const env = { APPIMAGE: '/apps/Sluice.AppImage', APPDIR: '/tmp/.mount_a' }
  expect(lastingExecutable(env, '/tmp/.mount_a/sluice')).toBe(env.APPIMAGE)
  expect(lastingExecutable(env, '/opt/Sluice/sluice')).toBe('/opt/Sluice/sluice')
})

posixTest("a real shell's PATH is adopted, though its profile prints and asks", async ({ box }) => {
  write(join(box.folder, '.profile'), 'printf "Update? "; read answer; PATH="/version manager:/usr/bin"\n')
  const env = { HOME: box.folder, SHELL: '/bin/sh', PATH: '/usr/bin:/bin' }
  const adopting = adoptLoginPath(env, '/last')
  expect(env.PATH).toBe('/last:/usr/bin:/bin')
  await adopting
  expect(env.PATH).toBe('/version manager:/usr/bin:/bin')
  expect(mergedPath({ PATH: '/venv:/bin', TERM: 'xterm' }, '/nvm:/bin')).toBe('/venv:/bin:/nvm')
})

posixTest('a shell that hangs or is missing gives no PATH', async ({ box }) => {
  const hanging = write(join(box.folder, 'shell'), '#!/bin/sh\nsleep 600\n')
  expect(await askShellForPath(hanging, box.env, 50)).toBeUndefined()
  expect(await askShellForPath(join(box.folder, 'none'), box.env)).toBeUndefined()
})

posixTest('a profile belongs to the real folder, and survives damage', ({ box }) => {
  const id = idOfFolder(box.home)
  symlinkSync(box.home, join(box.folder, 'link'))
  expect(idOfFolder(join(box.folder, 'link'))).toBe(id)
  expect(idOfFolder(box.folder)).not.toBe(id)
  write(join(box.folder, 'desktop.json'), '{"bounds":{"x":"far"},"isMaximized":true}')
  expect(new Profile(box.folder).memory).toEqual({
    isMaximized: true,
    hasExplainedTray: false,
    loginPath: '',
  })
  write(join(box.folder, 'desktop.json'), '{"bou')
  new Profile(box.folder).remember({ loginPath: '/a' })
  expect(new Profile(box.folder).memory.loginPath).toBe('/a')
})
