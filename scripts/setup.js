// What `npm start`, `npm test`, the benchmarks and the soak need before they can run. Works on a bare Node 20.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { newerNode, withPath } from '../bin/newer-node.js'

export const root = fileURLToPath(new URL('..', import.meta.url))

const readJson = (...path) => JSON.parse(readFileSync(join(root, ...path), 'utf8'))

/** Runs a command in the project's root, and gives whether it succeeded. */
export const run = (file, args, options = {}) =>
  spawnSync(file, args, { cwd: root, stdio: 'inherit', ...options }).status === 0

export function fail(message) {
  console.error(message)
  process.exit(1)
}

function runNpm(args, env) {
  const npm = process.env.npm_execpath
  if (npm?.endsWith('npm-cli.js')) return run(process.execPath, [npm, ...args], { env })
  return run('npm', args, { env, shell: process.platform === 'win32' })
}

function isInstalled() {
  const { dependencies, devDependencies } = readJson('package.json')
  return Object.entries({ ...dependencies, ...devDependencies }).every(
    ([name, version]) =>
      existsSync(join(root, 'node_modules', name, 'package.json')) &&
      readJson('node_modules', name, 'package.json').version === version,
  )
}

/** Installs the dependencies if need be, and gives ways to run things under a Node new enough for them. */
export async function setUp() {
  if (!isInstalled()) {
    console.log('Installing dependencies, which takes a minute or two…')
    const install = existsSync(join(root, 'node_modules')) ? ['install', '--no-save'] : ['ci']
    if (!runNpm([...install, '--include=dev', '--no-audit', '--no-fund', '--loglevel=error'], process.env))
      fail('The dependencies could not be installed; npm says why above.')
  }
  const node = await newerNode()
  const env = withPath((folders) => [dirname(node), ...folders])
  return { node, env, npmRun: (name, ...args) => runNpm(['run', '--silent', name, '--', ...args], env) }
}

export function isBuilt() {
  const page = statSync(join(root, 'out/renderer/index.html'), { throwIfNoEntry: false })
  const sources = readdirSync(join(root, 'src'), { recursive: true }).map((file) => join('src', file))
  return [...sources, 'package.json', 'electron.vite.config.ts'].every(
    (file) => page && statSync(join(root, file)).mtimeMs < page.mtimeMs,
  )
}
