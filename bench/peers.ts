// Other bridges to measure beside. They are installed on demand, outside the project.
import { existsSync, mkdirSync, readFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import crossSpawn from 'cross-spawn'

const VERSIONS = { 'mcp-remote': '0.15.1', supergateway: '4.0.0', 'mcp-proxy': '6.7.19' }

/** The command that runs a peer. */
export function peer(name) {
  const folder = join(tmpdir(), 'sluice-bench-peers', `${name}-${VERSIONS[name]}`)
  const root = join(folder, 'node_modules', name)
  if (!existsSync(root)) {
    console.error(`Installing ${name}…`)
    mkdirSync(folder, { recursive: true })
    const args = [
      'install',
      '--prefix',
      folder,
      '--ignore-scripts',
      '--loglevel=error',
      `${name}@${VERSIONS[name]}`,
    ]
    if (crossSpawn.sync('npm', args, { stdio: ['ignore', 'ignore', 'inherit'] }).status !== 0)
      throw new Error(`${name} could not be installed.`)
  }
  const { bin } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
  return [
    process.execPath,
    '--require',
    join(import.meta.dirname, 'fixtures/loopback-only.cjs'),
    join(root, bin[name] ?? bin),
  ]
}
