import { execFile, execFileSync } from 'node:child_process'
import { chownSync, existsSync, mkdtempSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { startOnFreePort } from './ports.ts'

const DEBIAN = '/usr/lib/postgresql'
const folders = [
  ...(process.env.PATH ?? '').split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
]
const programs = folders.find((folder) =>
  ['initdb', 'postgres'].every((name) => existsSync(join(folder, name))),
)

/** For `test.skipIf(!hasPostgres)`. */
export const hasPostgres = programs !== undefined
/** PATH may have links to only some of them. */
export const postgresProgram = (name) => join(dirname(realpathSync(join(programs, 'postgres'))), name)

/** PostgreSQL refuses to run as root. */
function account() {
  if (process.getuid?.() !== 0) return undefined
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])))
  return { uid, gid }
}

/**
 * A real PostgreSQL that ends with the sandbox. Its user `app` logs in by SCRAM to the database `postgres`.
 * `rules` are lines of pg_hba.conf that come before that one.
 */
export async function startPostgres(box, { password = 'pg-login-hunter2', rules = [] } = {}) {
  // The sandbox's own folder is closed to other users.
  const folder = mkdtempSync(join(tmpdir(), 'sluice-postgres-'))
  box.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }))
  const owner = account()
  if (owner) chownSync(folder, owner.uid, owner.gid)
  const options = { cwd: folder, ...owner }
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')]
  writeFileSync(passwordFile, password)
  const setup = ['-D', data, '-U', 'app', '--pwfile', passwordFile, '-E', 'UTF8', '--no-locale', '--no-sync']
  await promisify(execFile)(postgresProgram('initdb'), [...setup, '-A', 'scram-sha-256'], options)
  writeFileSync(join(data, 'pg_hba.conf'), [...rules, 'host all all 127.0.0.1/32 scram-sha-256\n'].join('\n'))

  let peer
  const settings = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'fsync=off', 'timezone=UTC']
  const start = async (port) => {
    const flags = ['-D', data, '-p', String(port), ...settings.flatMap((setting) => ['-c', setting])]
    peer = box.spawn([postgresProgram('postgres'), ...flags], options)
    // Killed outright, it would leave its workers and its shared memory behind.
    box.defer(stop)
    await peer.until(() => peer.stderr.includes('ready to accept connections'))
  }
  const stop = async () => {
    peer.child.kill('SIGINT')
    await peer.end()
  }
  const port = await startOnFreePort(start)
  return {
    port,
    password,
    /** Give it Sluice's port to go through that. */
    url: (through = port) => `postgres://app:${password}@127.0.0.1:${through}/postgres`,
    /** The value of `--tcp`. */
    tcp: (listenPort) => `postgres:${listenPort}:127.0.0.1:${port}`,
    stop,
    /** On the same port and with the same data, whether it runs or not. */
    restart: () => stop().then(() => start(port)),
  }
}
