import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect } from 'vitest'
import { writeLauncher } from '../src/main/launcher/launcher.ts'
import { shellScript } from '../src/main/launcher/shell-script.ts'
import { stableRuntime } from '../src/main/launcher/stable-paths.ts'
import { readTargets } from '../src/main/launcher/targets.ts'
import { writeIntercept } from '../src/main/policy/intercept-file.ts'
import { replaceFile } from '../src/main/system/files.ts'
import { launcherFile } from '../src/main/system/home.ts'
import { BARE_PATH } from './support/installed.ts'
import { fixture, ROOT, script, SLUICE } from './support/sandbox.ts'
import { isWindows, test } from './support/test.ts'

const ODD = isWindows ? "it's 50% (ż€) & more" : `it's "50%" $HOME \`ż€\` \\ *`
const REPORT = script('console.log(JSON.stringify({ env: process.env, args: process.argv.slice(1) }))')

const target = (entry, rest = {}) => ({
  kind: 'npm',
  version: '1.0.0',
  runtime: process.execPath,
  entry,
  ...rest,
})
const write = (box, own) => writeLauncher(box.home, own, own.entry)

/** The real Sluice, reached through another folder. */
function linkedAt(folder) {
  symlinkSync(ROOT, folder, 'junction')
  return join(folder, 'bin/sluice.js')
}

/** An installation that only says where it is. */
function standInAt(folder, build = '') {
  const entry = join(folder, 'sluice.cjs')
  replaceFile(entry, `console.log(__filename) // ${build}`)
  return entry
}

/** As a desktop client would, with none of Sluice's variables. */
const launch = (box, args, env = {}) =>
  box.spawn([launcherFile(box.home), ...args], { env: { PATH: BARE_PATH, SLUICE_HOME: undefined, ...env } })

async function outcome(peer) {
  return { code: await peer.end(), stdout: peer.stdout.toString().trim(), stderr: peer.stderr }
}

test('it captures from a bare PATH and odd folders, and passes arguments, stdin and the exit code', async ({
  box,
}) => {
  box.home = box.env.SLUICE_HOME = join(box.folder, `data ${ODD}`)
  await write(box, target(linkedAt(join(box.folder, ODD))))
  const args = ['a b', '', 'x&y', '50%', '%PATH%', 'say "hi"', '--', 'ż']
  const echo = script(
    'console.log(JSON.stringify(process.argv.slice(1))); process.stdin.pipe(process.stdout); process.exitCode = 23',
  )
  const peer = launch(box, ['--name', 'odd', '--', ...echo, ...args])
  expect(await peer.end('from the client\n')).toBe(23)
  expect(peer.lines).toEqual([JSON.stringify(args), 'from the client'])
  expect(await box.json('sessions')).toMatchObject([{ name: 'odd' }])
})

describe("the server gets the client's environment", () => {
  // Elsewhere the shell's own variables cannot be told from the client's.
  const comparable = ({ stdout }) =>
    Object.entries(JSON.parse(stdout).env)
      .filter(([name]) => process.platform === 'linux' || !/^(PWD|OLDPWD|SHLVL|_|PROMPT|=.*)$/.test(name))
      .toSorted(([a], [b]) => a.localeCompare(b))

  test.for(['none', 'all'])('when that has %s of the variables that Sluice uses', async (which, { box }) => {
    await write(box, target(SLUICE, { kind: 'desktop' }))
    writeFileSync(join(box.folder, 'loud.cjs'), 'console.error("preloaded")')
    const own = { ELECTRON_RUN_AS_NODE: 'yes', SLUICE_HOME: '~/other', NODE_OPTIONS: '--require ./loud.cjs' }
    const env = {
      PATH: BARE_PATH,
      PWD: undefined,
      'odd.name-1': 'a=b ż',
      ...(which === 'all' ? own : Object.fromEntries(Object.keys(own).map((name) => [name, undefined]))),
    }
    const [direct, wrapped] = await Promise.all(
      [box.spawn(REPORT, { env }), launch(box, ['--', ...REPORT], env)].map(outcome),
    )
    expect(comparable(wrapped)).toEqual(comparable(direct))
    expect(wrapped.stderr).toBe(direct.stderr)
    expect(existsSync(join(box.folder, 'other/journal'))).toBe(which === 'all')
  })

  test.skipIf(isWindows)('when that is too large to hand over whole', async ({ box }) => {
    await write(box, target(SLUICE, { kind: 'desktop' }))
    const given = { LARGE: 'x'.repeat(120_000), NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: undefined }
    const { env } = JSON.parse((await outcome(launch(box, ['--', ...REPORT], given))).stdout)
    expect(env).toMatchObject({ LARGE: given.LARGE, NODE_OPTIONS: '' })
    expect(Object.keys(env).filter((name) => /^(SLUICE_(?!TEST)|sluice_|ELECTRON_RUN)/.test(name))).toEqual(
      [],
    )
  })
})

test.skipIf(isWindows)('a signal reaches the server', async ({ box }) => {
  await write(box, target(SLUICE))
  const server = script(
    'process.on("SIGTERM", () => process.exit(7)); process.stdin.resume(); console.log("up")',
  )
  const peer = launch(box, ['--', ...server])
  await peer.nextLine()
  peer.child.kill('SIGTERM')
  expect(await peer.exited).toBe(7)
})

test('it is rewritten only when it is out of date or damaged', async ({ box }) => {
  const file = await write(box, target(standInAt(join(box.folder, 'old'))))
  renameSync(join(box.folder, 'old'), join(box.folder, 'new'))
  const moved = target(join(box.folder, 'new/sluice.cjs'))
  await write(box, moved)
  const [{ ino, mode }, text] = [statSync(file), readFileSync(file, 'utf8')]
  await write(box, moved)
  expect(statSync(file).ino).toBe(ino)

  writeFileSync(join(dirname(file), 'installations.json'), '[{"kind": "desk')
  for (const damage of [() => writeFileSync(file, ''), () => chmodSync(file, 0o600)]) {
    damage()
    await write(box, moved)
    expect([statSync(file).mode, readFileSync(file, 'utf8')]).toEqual([mode, text])
  }
  expect((await outcome(launch(box, []))).stdout).toBe(moved.entry)
})

test('a launcher that cannot be written is reported with its path', async ({ box }) => {
  replaceFile(join(box.home, 'bin'), 'a file')
  await expect(write(box, target(SLUICE))).rejects.toThrow(
    `Cannot write the launcher ${launcherFile(box.home)}`,
  )
})

test('the desktop app and an npm install agree on it, and each stands in for the other', async ({ box }) => {
  const [desktop, npm] = ['desktop', 'npm'].map((kind) => target(standInAt(join(box.folder, kind)), { kind }))
  await write(box, desktop)
  const { ino } = statSync(await write(box, npm))
  expect(statSync(await write(box, desktop)).ino).toBe(ino)
  expect((await outcome(launch(box, []))).stdout).toBe(desktop.entry)
  rmSync(desktop.entry)
  expect((await outcome(launch(box, []))).stdout).toBe(npm.entry)
})

test('an npx cache is copied, and only the last two copies are kept', async ({ box }) => {
  for (const build of ['first', 'second', 'third', 'third'])
    await write(box, target(standInAt(join(box.folder, '_npx/8d2f/node_modules/sluice-mcp'), build)))
  rmSync(join(box.folder, '_npx'), { recursive: true })
  const { stdout } = await outcome(launch(box, []))
  expect(stdout).toContain(join(box.home, 'installed'))
  expect(readFileSync(stdout, 'utf8')).toContain('third')
  expect(readdirSync(join(box.home, 'installed'))).toHaveLength(2)
})

test.skipIf(isWindows)("an AppImage's mount is copied with its runtime", async ({ box }) => {
  const mount = join(box.folder, '.mount_Sluice12')
  const runtime = join(mount, 'sluice-desktop')
  replaceFile(runtime, '#!/bin/sh\necho "$ELECTRON_RUN_AS_NODE $0"', 0o755)
  await write(box, target(standInAt(join(mount, 'resources')), { kind: 'desktop', runtime }))
  rmSync(mount, { recursive: true })
  expect((await outcome(launch(box, []))).stdout).toContain(`1 ${join(box.home, 'installed')}`)
})

test.skipIf(isWindows)("Node is named by a path that outlasts a shell and Homebrew's upgrades", ({ box }) => {
  const at = (path) => join(box.folder, path)
  replaceFile(at('Cellar/node@24/24.1.0/bin/node'), '')
  symlinkSync(at('Cellar/node@24/24.1.0'), at('multishell'))
  expect(stableRuntime(at('multishell/bin/node'))).toBe(at('Cellar/node@24/24.1.0/bin/node'))
  mkdirSync(at('opt'))
  symlinkSync('../Cellar/node@24/24.1.0', at('opt/node@24'))
  expect(stableRuntime(at('multishell/bin/node'))).toBe(at('opt/node@24/bin/node'))
})

test('without its runtime it takes another Node', async ({ box }) => {
  const runtime = join(box.folder, 'removed-node')
  writeFileSync(runtime, '')
  await write(box, target(SLUICE, { runtime }))
  rmSync(runtime)
  const peer = launch(box, ['--', ...fixture('raw-server.js')], { PATH: dirname(process.execPath) })
  await peer.initialize()
  expect(await outcome(peer)).toMatchObject({ code: 0, stderr: expect.not.stringContaining('removed') })
  expect(existsSync(join(box.home, 'journal'))).toBe(true)
})

test.skipIf(isWindows)('a Node that is too old is passed over', async ({ box }) => {
  await write(box, target(SLUICE))
  const old = `#!/bin/sh\nexec '${process.execPath}' -e 'Object.defineProperty(process.versions, "node", { value: "18.0.0" });'"$2"`
  replaceFile(join(box.folder, 'node'), old, 0o755)
  const lost = { ...readTargets(box.home)[0], runtime: join(box.folder, 'removed') }
  writeFileSync(launcherFile(box.home), shellScript(box.home, [lost], ['./node']))
  expect(await outcome(launch(box, ['--version']))).toMatchObject({ code: 127 })
})

describe('when Sluice is gone', () => {
  const server = isWindows
    ? script('console.log("ran"); process.exitCode = 5')
    : ['sh', '-c', 'echo ran; exit 5']
  const policy = (file) => (home) => replaceFile(join(home, file), 'version: "1"')
  const intercept = (ask) => (home) => writeIntercept(home, { ask, except: {}, breakpoints: [] })
  const DIRECT = { code: 5, stdout: 'ran', stderr: expect.stringContaining('without being recorded') }
  const GUARDED = { code: 1, stdout: '', stderr: expect.stringContaining('it was not started') }
  const NEEDED = { code: 127, stdout: '', stderr: expect.stringContaining('install it again') }

  test.for([
    ['a plain server runs', ['--name', 'files', '--redact', '--'], DIRECT],
    ['so does one that names stdio', ['--transport', 'stdio', '--'], DIRECT],
    ['Intercept that is off stops nothing', ['--'], DIRECT, intercept('off')],
    [
      "another server's policy",
      ['--name=files', '--'],
      isWindows ? GUARDED : DIRECT,
      policy('policies/other.yaml'),
    ],
    ['its own policy stops it', ['--name', 'my files', '--'], GUARDED, policy('policies/my files.yaml')],
    ['so does one under an escaped name', ['--name', 'a/b', '--'], GUARDED, policy('policies/a%2Fb.yaml')],
    ['so does any, if it has no name', ['--'], GUARDED, policy('policies/other.yaml')],
    ['so does the policy for all', ['--name', 'files', '--'], GUARDED, policy('policy.yaml')],
    ['so does Intercept', ['--'], GUARDED, intercept('writes')],
    ['so does -c', ['-c', 'p.yaml', '--'], GUARDED],
    ['so does --config=', ['--name', 'files', '--config=p.yaml', '--'], GUARDED],
    ['a listener fails', ['--transport=http', '--'], NEEDED],
    ['a bridge fails', ['--upstream', 'http://127.0.0.1:9/mcp'], NEEDED],
    ['another command fails', ['scan', '--'], NEEDED],
  ])('%s', async ([, flags, expected, prepare], { box }) => {
    const entry = standInAt(join(box.folder, 'removed'))
    await write(box, target(entry))
    rmSync(entry)
    prepare?.(box.home)
    expect(await outcome(launch(box, [...flags, ...server]))).toEqual(expected)
  })
})
