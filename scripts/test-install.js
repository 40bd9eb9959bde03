// `npm run test:install`: installs Sluice as users do, outside the checkout, and uses it. Arguments go to Vitest.
import { join } from 'node:path'
import { root, run, setUp } from './setup.js'

const { node, env } = await setUp()
const vitest = [
  join(root, 'node_modules/vitest/vitest.mjs'),
  'run',
  '--config',
  'e2e/install/vitest.config.ts',
]
process.exitCode = run(node, [...vitest, ...process.argv.slice(2)], { env }) ? 0 : 1
