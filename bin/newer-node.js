// Finds or fetches a Node that can load SQLite. It is only ever run by its full path, never put on PATH.
import { spawn } from 'node:child_process'
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from 'node:fs'
import { constants, homedir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const isWindows = process.platform === 'win32'
const binary = join('bin', isWindows ? 'node.exe' : 'node')

/** This process's environment with another PATH, under whatever case Windows spells it. */
export function withPath(change) {
  const name = Object.keys(process.env).find((key) => key.toUpperCase() === 'PATH') ?? 'PATH'
  return { ...process.env, [name]: change((process.env[name] ?? '').split(delimiter)).join(delimiter) }
}

/** The package that the `node` package itself would install here. */
export function nodePackageName() {
  const platform = isWindows ? 'win' : process.platform
  const arch = isWindows && process.arch === 'ia32' ? 'x86' : process.arch
  return `${platform === 'darwin' && arch === 'arm64' ? 'node-bin' : 'node'}-${platform}-${arch}`
}

async function fetchNode() {
  const version = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).devDependencies.node
  const caches =
    (isWindows ? process.env.LOCALAPPDATA : process.env.XDG_CACHE_HOME) || join(homedir(), '.cache')
  const folder = join(caches, 'sluice', `${nodePackageName()}-${version}`)
  if (existsSync(join(folder, binary))) return join(folder, binary)

  console.error(
    `sluice: Node ${process.versions.node} is too old for SQLite. Fetching Node ${version} through npm, once.`,
  )
  mkdirSync(join(caches, 'sluice'), { recursive: true })
  const draft = mkdtempSync(`${folder}-`)
  try {
    const { default: crossSpawn } = await import('cross-spawn')
    const flags = [
      '--prefix',
      draft,
      '--global=false',
      '--no-save',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
      '--loglevel=error',
    ]
    const npm = crossSpawn.sync('npm', ['install', ...flags, `${nodePackageName()}@${version}`], {
      cwd: draft,
      // A desktop client's PATH may lack npm, which is installed beside Node.
      env: withPath((folders) => [dirname(process.execPath), ...folders]),
      stdio: ['ignore', 'ignore', 'inherit'],
    })
    if (npm.status !== 0) throw npm.error ?? new Error(`npm exited with ${npm.status}`)
    renameSync(join(draft, 'node_modules', nodePackageName()), folder)
  } catch (error) {
    // Another Sluice may have finished the same fetch first.
    if (!existsSync(join(folder, binary))) throw error
  } finally {
    rmSync(draft, { recursive: true, force: true })
  }
  return join(folder, binary)
}

export async function newerNode() {
  const installed = join(root, 'node_modules', 'node', binary)
  return existsSync(installed) ? installed : fetchNode()
}

function giveUp(error) {
  console.error(
    `sluice: this needs Node 22.14 or newer, and none could be had (${error.message}). Please upgrade Node.`,
  )
  process.exit(1)
}

export async function rerunUnderNewerNode(args) {
  const child = spawn(await newerNode().catch(giveUp), args, {
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, SLUICE_RERUN: '1' },
  })
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => child.kill(signal))
  child.on('error', giveUp)
  child.on('exit', (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))
}

/** In the rerun: whoever kills the process that they started must not be left with this one. */
export function endWithParent() {
  delete process.env.SLUICE_RERUN
  process.on('disconnect', () => process.kill(process.pid, 'SIGTERM'))
  process.channel?.unref()
}
