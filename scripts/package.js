// `npm run package`: the installers for this system, in dist/. Arguments go to electron-builder.
import { join } from 'node:path'
import { fail, root, run, setUp } from './setup.js'

const { node, env, npmRun } = await setUp()
if (!npmRun('build')) fail('The build failed.')
const builder = [join(root, 'node_modules/electron-builder/cli.js'), '--config', 'electron-builder.config.js']
if (!run(node, [...builder, '--publish', 'never', ...process.argv.slice(2)], { env }))
  fail('Packaging failed. It downloads Electron and the tools for each installer from GitHub.')
