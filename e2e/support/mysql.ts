import { execFile } from 'node:child_process'
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, join } from 'node:path'
import { promisify } from 'node:util'
import { startOnFreePort } from './ports.ts'

export const mariadbProgram = (name) =>
  [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file))

/** For `test.skipIf(!hasMariadb)`. */
export const hasMariadb = ['mariadbd', 'mariadb-install-db', 'my_print_defaults'].every(mariadbProgram)

/**
 * A real MariaDB that ends with the sandbox. Its user `app` may do anything, and it has the database `shop`.
 * `setup` are more statements, and `flags` more options of the server.
 */
export async function startMariadb(box, { password = 'mysql-login-hunter2', setup = [], flags = [] } = {}) {
  // The installer is a shell script, which trips on the space in the sandbox's name.
  const folder = mkdtempSync(join(tmpdir(), 'sluice-mysql-'))
  box.defer(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }))
  const common = [
    '--no-defaults',
    `--datadir=${join(folder, 'data')}`,
    '--innodb-log-file-size=4M',
    '--innodb-buffer-pool-size=16M',
    '--debug-no-sync',
    '--skip-name-resolve',
    ...(process.getuid?.() === 0 ? ['--user=root'] : []),
  ]
  await promisify(execFile)(mariadbProgram('mariadb-install-db'), [...common, '--skip-test-db'])
  const statements = [
    'CREATE DATABASE shop CHARACTER SET utf8mb4',
    `CREATE USER app IDENTIFIED BY '${password}'`,
    'GRANT ALL ON *.* TO app WITH GRANT OPTION',
    ...setup,
  ]
  writeFileSync(join(folder, 'setup.sql'), statements.map((each) => `${each};\n`).join(''))

  let peer
  const port = await startOnFreePort(async (port) => {
    const places = [`--socket=${join(folder, 's')}`, `--init-file=${join(folder, 'setup.sql')}`]
    const address = ['--bind-address=127.0.0.1', `--port=${port}`]
    peer = box.spawn([mariadbProgram('mariadbd'), ...common, ...places, ...address, ...flags])
    await peer.until(() => peer.stderr.includes('ready for connections'))
  })
  return {
    port,
    password,
    /** Give it Sluice's port to go through that. */
    url: (through = port) => `mysql://app:${password}@127.0.0.1:${through}/shop`,
    /** The value of `--tcp`. */
    tcp: (listenPort) => `mysql:${listenPort}:127.0.0.1:${port}`,
    stop: () => peer.kill(),
  }
}
