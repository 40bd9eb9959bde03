// `npm run soak [-- SCENARIO… --scale SHARE --seed NUMBER]`
import { fail, isBuilt, run, setUp } from './setup.js'

const { node, env, npmRun } = await setUp()
if (!isBuilt() && !npmRun('build')) fail('The build failed.')
process.exitCode = run(node, ['soak/run.ts', ...process.argv.slice(2)], { env }) ? 0 : 1
