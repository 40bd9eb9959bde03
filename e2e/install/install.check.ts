// Run by `npm run test:install`. It installs from the registry, so it takes minutes.
import { cpSync, existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import spawn from 'cross-spawn'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { nodePackageName, withPath } from '../../bin/newer-node.js'
import { expectWorkingSluice } from '../support/installed.ts'
import { ROOT, Sandbox } from '../support/sandbox.ts'
import { isWindows, test } from '../support/test.ts'

const OLD_NODE = '20.20.2'
const QUIET = ['--no-audit', '--no-fund', '--prefer-offline', '--loglevel=error']
const shelf = new Sandbox()
const repository = join(shelf.folder, 'repository')
const nodes = { 24: process.execPath }
const sources = { git: `git+${pathToFileURL(repository).href}` }

/** A user's shell with that Node: none of the checkout's tools, and nothing left by the npm that runs this. */
function shellWith(node) {
  const env = withPath((folders) => [
    dirname(node),
    ...folders.filter((name) => !name.includes('node_modules')),
  ])
  const isLeftOver = (name) => /^npm_(?!config_(registry|cache|userconfig|globalconfig)$)/.test(name)
  return Object.fromEntries(
    Object.entries(env).map(([name, value]) => [name, isLeftOver(name) ? undefined : value]),
  )
}

function run([file, ...args], cwd, node = process.execPath) {
  const { status, stdout, stderr } = spawn.sync(file, args, { cwd, env: shellWith(node), encoding: 'utf8' })
  if (status !== 0) throw new Error(`${file} ${args.join(' ')} exited with ${status}:\n${stdout}${stderr}`)
  return stdout
}

// On Windows `npm` would take the Node beside it, whatever PATH says.
const npm = (args, cwd, node = process.execPath) =>
  run([node, process.env.npm_execpath, ...args, ...QUIET], cwd, node)

beforeAll(() => {
  npm(['pack', '--pack-destination', shelf.folder], ROOT)
  sources.tarball = join(
    shelf.folder,
    readdirSync(shelf.folder).find((name) => name.endsWith('.tgz')),
  )

  // The working tree as it is, committed or not.
  const files = run(['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT).split('\0')
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(repository, file))
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@localhost', '-c', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Test']])
    run(['git', ...args], repository)

  const old = join(shelf.folder, 'old')
  mkdirSync(old)
  npm(['install', '--prefix', old, '--ignore-scripts', `${nodePackageName()}@${OLD_NODE}`], old)
  nodes[20] = join(old, 'node_modules', nodePackageName(), 'bin', isWindows ? 'node.exe' : 'node')
})
afterAll(() => shelf.close())

describe.each([20, 24])('on Node %i', (major) => {
  test.for(['tarball', 'git'])('an install from %s captures, lists and serves', async (source, { box }) => {
    const node = nodes[major]
    expect(run(['node', '--version'], box.folder, node)).toMatch(`v${major}.`)

    // npm cannot build a git dependency reliably under --global: see docs/reference/installing.md.
    const isGlobal = source === 'tarball'
    const place = join(box.folder, 'installed here')
    mkdirSync(place)
    if (!isGlobal) writeFileSync(join(place, 'package.json'), '{}')
    npm(['install', ...(isGlobal ? ['--global', '--prefix', place] : []), sources[source]], place, node)
    const commands = join(place, isGlobal ? (isWindows ? '' : 'bin') : 'node_modules/.bin')

    // Node 20 fetches a newer one into the scratch home, through the user's npm and its settings.
    const { HOME, USERPROFILE, SLUICE_HOME } = box.env
    const scratch = { HOME, USERPROFILE, SLUICE_HOME, XDG_CACHE_HOME: HOME, LOCALAPPDATA: HOME }
    await expectWorkingSluice(box, [join(commands, isWindows ? 'sluice.cmd' : 'sluice')], {
      ...shellWith(node),
      ...scratch,
    })
  })
})
