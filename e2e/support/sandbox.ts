// A scratch home folder and the Sluice processes started in it. Used by both test runners.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import spawn from 'cross-spawn'
import { Peer } from './peer.ts'

export const ROOT = join(import.meta.dirname, '../..')
export const SLUICE = join(ROOT, 'bin/sluice.js')

/** The command that runs a script of `e2e/fixtures`. */
export const fixture = (name, ...args) => [process.execPath, join(ROOT, 'e2e/fixtures', name), ...args]
/** The command that runs a few lines of CommonJS. */
export const script = (source) => [process.execPath, '-e', source]
/** The command that runs one of the official servers, such as `everything`. */
export const official = (name, ...args) => [
  process.execPath,
  join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`),
  ...args,
]

/** Inherited, these would lead Sluice out of the scratch folder to a real client's config. */
const MOVES_A_CONFIG =
  /^(XDG_\w+_HOME|(LOCAL)?APPDATA|PROGRAMDATA|CLAUDE_CONFIG_DIR|(CODEX|COPILOT|GEMINI_CLI)_HOME|CLINE_\w+)$/i

export class Sandbox {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'sluice test-')))
  home = join(this.folder, 'home')
  env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !MOVES_A_CONFIG.test(name))),
    SLUICE_HOME: this.home,
    HOME: this.folder,
    USERPROFILE: this.folder,
    APPDATA: join(this.folder, 'AppData/Roaming'),
    LOCALAPPDATA: join(this.folder, 'AppData/Local'),
    ProgramData: join(this.folder, 'ProgramData'),
  }
  #cleanups = []

  /** Runs at `close`, last first. */
  defer(cleanup) {
    this.#cleanups.push(cleanup)
  }

  /** Starts any command, to be killed at `close` if it still runs. */
  spawn([file, ...args], options = {}) {
    const peer = new Peer(
      spawn(file, args, { cwd: this.folder, ...options, env: { ...this.env, ...options.env } }),
    )
    this.defer(() => peer.kill())
    return peer
  }

  /** Starts `sluice ARGS`. */
  start(args, options = {}) {
    return this.spawn([process.execPath, SLUICE, ...args], options)
  }

  /** Runs `sluice ARGS` to its end. */
  async run(...args) {
    const peer = this.start(args)
    const code = await peer.end()
    return { code, stdout: peer.stdout.toString(), stderr: peer.stderr }
  }

  /** What a command prints under `--json`. */
  async json(...args) {
    const { code, stdout, stderr } = await this.run(...args, '--json')
    if (code !== 0) throw new Error(`sluice ${args.join(' ')} exited with ${code}: ${stderr}`)
    return stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line))
  }

  /** What an SDK's stdio transport takes to reach a server through the wrapper. */
  wrapped(command, ...flags) {
    return {
      command: process.execPath,
      args: [SLUICE, ...flags, '--', ...command],
      env: this.env,
      stderr: 'ignore',
    }
  }

  /** Starts `sluice ui` and waits for its address. */
  async ui(...flags) {
    const peer = this.start(['ui', '--no-open', ...flags])
    return { peer, url: await peer.nextLine() }
  }

  async close() {
    for (const cleanup of this.#cleanups.splice(0).toReversed()) await cleanup()
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 10 })
  }
}
