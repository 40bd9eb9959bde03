// npm runs this to pack Sluice, to link it and to install it from git, which all need a build. It also runs it after
// installing a checkout's dependencies, which needs none.
import { realpathSync } from 'node:fs'
import { fail, isBuilt, root, setUp } from './setup.js'

const { npm_command, npm_config_global, npm_config_local_prefix = root } = process.env
const isInstallingDependencies =
  ['ci', 'install', 'install-test', 'install-ci-test'].includes(npm_command) &&
  npm_config_global !== 'true' &&
  realpathSync(npm_config_local_prefix) === realpathSync(root)

if (!isInstallingDependencies && !isBuilt()) {
  // These are meant for the outer npm, and would send the build tools elsewhere, or nowhere.
  for (const name of ['global', 'location', 'prefix', 'dry_run']) delete process.env[`npm_config_${name}`]
  const { npmRun } = await setUp()
  if (!npmRun('build')) fail('The build failed.')
}
