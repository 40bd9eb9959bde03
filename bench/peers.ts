// Other bridges and gateways to measure beside. They are installed on demand, outside the project.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import crossSpawn from 'cross-spawn'
import project from '../package.json' with { type: 'json' }

const VERSIONS = {
  'mcp-remote': '0.15.1',
  supergateway: '4.0.0',
  'mcp-proxy': '6.7.19',
  '@karashiiro/my-cool-proxy': '1.6.2',
}
/** Earlier versions have no binary in their package, and no install script may run to build one. */
const OVERRIDES = { 'better-sqlite3': project.dependencies['better-sqlite3'] }

/** The command that runs a peer. */
export function peer(name) {
  const folder = join(tmpdir(), 'sluice-bench-peers', `${name}-${VERSIONS[name]}`)
  const root = join(folder, 'node_modules', name)
  if (!existsSync(root)) {
    console.error(`Installing ${name}…`)
    mkdirSync(folder, { recursive: true })
    writeFileSync(join(folder, 'package.json'), JSON.stringify({ overrides: OVERRIDES }))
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
    join(root, bin[basename(name)] ?? bin),
  ]
}
