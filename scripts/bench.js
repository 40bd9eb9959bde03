// `npm run bench [-- SECTION…]`
import { getChromium } from './chromium.js'
import { fail, isBuilt, run, setUp } from './setup.js'

const { node, env, npmRun } = await setUp()
if (!isBuilt() && !npmRun('build')) fail('The build failed.')
const chromium = await getChromium(node)
const isOk = run(node, ['bench/run.ts', ...process.argv.slice(2)], {
  env: { ...env, SLUICE_TEST_CHROMIUM: chromium },
})
process.exitCode = isOk ? 0 : 1
