import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { extractAll } from '@electron/asar'
import { FuseV1Options, getCurrentFuseWire } from '@electron/fuses'
import { expect } from 'vitest'
import config from '../electron.vite.config.ts'
import { dependencies, devDependencies } from '../package.json'
import { electronBinary } from '../scripts/electron-binary.js'
import { launcherFile } from '../src/main/system/home.ts'
import { expectWorkingSluice } from './support/installed.ts'
import { ROOT } from './support/sandbox.ts'
import { test } from './support/test.ts'

const PACKAGE_IMPORT = /(?:^import [^"\n]*|\bimport\(|import\.meta\.url\)\()"([^."][^"]*)"/gm

const LAYOUT = {
  linux: { executable: 'sluice-desktop', resources: 'resources' },
  win32: { executable: 'Sluice.exe', resources: 'resources' },
  darwin: { executable: 'Sluice.app/Contents/MacOS/Sluice', resources: 'Sluice.app/Contents/Resources' },
}[process.platform]

/** Node under Electron's name, followed by the marker and the block in which Electron keeps its fuses. */
function standInForElectron(folder) {
  for (const name of ['resources', 'locales']) mkdirSync(join(folder, name), { recursive: true })
  writeFileSync(join(folder, 'version'), devDependencies.electron)
  cpSync(process.execPath, join(folder, 'electron'))
  appendFileSync(join(folder, 'electron'), 'dL7pKGdnNz796PbbjQWNKmHXBZaB9tsX\x01\x0800110001')
  return folder
}

async function buildFolder(box) {
  const electron = electronBinary()
    ? join(ROOT, 'node_modules/electron/dist')
    : standInForElectron(join(box.folder, 'electron'))
  const output = join(box.folder, 'dist')
  const flags = [
    '--dir',
    `--${process.arch}`,
    `-c.electronDist=${electron}`,
    `-c.directories.output=${output}`,
  ]
  const builder = join(ROOT, 'node_modules/electron-builder/cli.js')
  const building = box.spawn(
    [process.execPath, builder, '--config', 'electron-builder.config.js', ...flags],
    { cwd: ROOT, env: { NO_UPDATE_NOTIFIER: '1' } },
  )
  expect(await building.end(), `${building.stdout}${building.stderr}`).toBe(0)
  const built = readdirSync(output).find((name) => existsSync(join(output, name, LAYOUT.executable)))
  const folder = join(box.folder, "Sluice's ż folder")
  renameSync(join(output, built), folder)
  return folder
}

const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => name.replaceAll('\\', '/'))

test(
  'the packaged folder runs the wrapper, the store, the workers and the demo',
  { timeout: 300_000 },
  async ({ box, skip }) => {
    skip(
      !electronBinary() && process.platform !== 'linux',
      "Electron's binary is missing: `npx install-electron` downloads it.",
    )
    const folder = await buildFolder(box)
    const executable = join(folder, LAYOUT.executable)
    const archive = join(folder, LAYOUT.resources, 'app.asar')
    const unpacked = `${archive}.unpacked`

    const fuses = await getCurrentFuseWire(executable)
    const isOn = (name) => String.fromCharCode(fuses[FuseV1Options[name]]) === '1'
    expect(['RunAsNode', 'OnlyLoadAppFromAsar', 'EnableNodeCliInspectArguments'].map(isOn)).toEqual([
      true,
      true,
      false,
    ])

    const contents = join(box.folder, 'contents')
    extractAll(archive, contents)
    expect(readdirSync(contents).toSorted()).toEqual([
      'LICENSE',
      'bin',
      'node_modules',
      'out',
      'package.json',
      'resources',
    ])
    expect(readdirSync(join(unpacked, 'node_modules/better-sqlite3/prebuilds'))).toEqual([
      `${process.platform}-${process.arch}.node`,
    ])
    const isPackaged = (name) => existsSync(join(unpacked, 'node_modules', name, 'package.json'))
    expect(Object.keys(dependencies).filter((name) => !isPackaged(name))).toEqual([])
    expect(Object.keys(devDependencies).filter(isPackaged)).toEqual([])
    for (const entry of Object.keys(config.main.build.rolldownOptions.input))
      expect(filesIn(join(unpacked, 'out/main'))).toContain(`${entry}.js`)

    // Whatever any entry imports loads from here, including what the run below never reaches.
    const imported = filesIn(join(unpacked, 'out/main'))
      .filter((name) => name.endsWith('.js'))
      .flatMap((name) => [...readFileSync(join(unpacked, 'out/main', name), 'utf8').matchAll(PACKAGE_IMPORT)])
      .map(([, name]) => name)
      .filter((name) => name !== 'electron')
    expect(imported).toEqual(expect.arrayContaining(['better-sqlite3', '@redis/client', 're2js']))
    const env = { ELECTRON_RUN_AS_NODE: '1', NODE_PATH: undefined }
    const probe = join(unpacked, 'probe.js')
    writeFileSync(probe, `for (const name of ${JSON.stringify([...new Set(imported)])}) await import(name)`)
    const loading = box.spawn([executable, probe], { env })
    expect(await loading.end(), loading.stderr).toBe(0)

    if (!electronBinary()) {
      // Electron shows the archive as a folder. Node is given the page from it, and nothing else.
      rmSync(archive)
      cpSync(join(contents, 'out/renderer'), join(archive, 'out/renderer'), { recursive: true })
    }
    rmSync(contents, { recursive: true })

    const entry = join(unpacked, 'bin/sluice.js')
    const api = await expectWorkingSluice(box, [executable, entry], env)
    expect(readFileSync(launcherFile(box.home), 'utf8')).not.toContain(dirname(process.execPath))
    expect(await api.call('policies.schema')).toContain('rate_limit')
    await api.call('demo.start')
    await expect.poll(api.recorded).toContain('"weather"')

    const host = box.spawn([executable, entry, 'host-state', join(box.folder, 'state.db'), ''], { env })
    host.send({ id: 1, method: 'readCounters', args: [['unused']], startBy: Number.MAX_SAFE_INTEGER })
    expect(JSON.parse(await host.nextLine())).toEqual({ id: 1, result: [0] })
    expect(await host.end()).toBe(0)
  },
)
