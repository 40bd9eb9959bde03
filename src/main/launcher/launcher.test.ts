import { expect, test } from 'vitest'
import { batchScript } from './batch-script.ts'
import { temporaryFolderOf } from './stable-paths.ts'
import { withTarget } from './targets.ts'

const INSIDE = 'app.asar.unpacked/bin/sluice.js'

test.for([
  ['/tmp/.mount_SluiceAb12Cd', `/resources/${INSIDE}`],
  ['/tmp/appimage_extracted_0f3a', `/resources/${INSIDE}`],
  ['/Volumes/Sluice 0.1.0/Sluice.app', `/Contents/Resources/${INSIDE}`],
  ['/private/var/folders/x/T/AppTranslocation/1A-2B/d/Sluice 2.app', `/Contents/Resources/${INSIDE}`],
  ['/home/u/.npm/_npx/8d2f', '/node_modules/sluice-mcp/bin/sluice.js'],
  ['C:\\Users\\u\\AppData\\Local\\npm-cache\\_npx\\8d2f', '\\node_modules\\sluice-mcp\\bin\\sluice.js'],
  [
    '/home/u/.cache/pnpm/dlx/a1/b2',
    '/node_modules/.pnpm/sluice-mcp@0.1.0/node_modules/sluice-mcp/bin/sluice.js',
  ],
])('%s is temporary', ([folder, rest]) => {
  expect(temporaryFolderOf(folder + rest)).toBe(folder)
})

test.for([
  `/Applications/Sluice.app/Contents/Resources/${INSIDE}`,
  `/Volumes/Disk/Applications/Sluice.app/Contents/Resources/${INSIDE}`,
  `/opt/Sluice/resources/${INSIDE}`,
  '/usr/local/lib/node_modules/sluice-mcp/bin/sluice.js',
  '/home/u/dlx/project/node_modules/sluice-mcp/bin/sluice.js',
])('%s stays', (entry) => {
  expect(temporaryFolderOf(entry)).toBeUndefined()
})

test.for([
  ['0.9.0', '0.10.0', 'npm'],
  ['0.10.0', '0.9.0', 'desktop'],
  ['1.0.0', '1.0.0', 'desktop'],
  ['1.0.0-beta.2', '1.0.0', 'npm'],
])('of desktop %s and npm %s, %s goes first whichever starts', ([desktopVersion, npmVersion, first]) => {
  const at = { runtime: process.execPath, entry: import.meta.filename }
  const desktop = { ...at, kind: 'desktop', version: desktopVersion }
  const npm = { ...at, kind: 'npm', version: npmVersion }
  expect(withTarget([desktop], npm)).toEqual(withTarget([npm], desktop))
  expect(withTarget([desktop], npm).map(({ kind }) => kind === first)).toEqual([true, false])
})

test('the batch file spells % and names outside ASCII so that cmd.exe reads them', () => {
  const script = (folder) =>
    batchScript('C:\\Users\\Żaneta\\.sluice', [
      { kind: 'desktop', version: '1.0.0', runtime: `${folder}\\Sluice.exe`, entry: `${folder}\\sluice.js` },
    ])
  expect(script('C:\\50% & more')).toContain('=C:\\50%% & more\\Sluice.exe"\r\n')
  expect(script('C:\\Users\\Żaneta\\Programs')).toContain('=%~dp0..\\..\\Programs\\Sluice.exe"')
  expect(script('C:\\Users\\Żaneta\\Programs')).toMatch(/^\p{ASCII}*$/u)
  expect(script('D:\\程序')).toMatch(/^\p{ASCII}*65001 <nul >nul\r\nset "sluice_runtime0=D:\\程序/u)
})
