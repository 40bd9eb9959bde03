// `npm test`: every check and every test, counted in one closing line. A check counts as one test.
// All run side by side, since each alone leaves a processor idle for much of its time.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getChromium } from './chromium.js'
import { downloadElectron, hasDisplay } from './electron-binary.js'
import { root, setUp } from './setup.js'

const { node, env } = await setUp()
const reports = mkdtempSync(join(tmpdir(), 'sluice-reports-'))
// The tests start hundreds of processes, most of whose time would go into compiling the same modules.
env.NODE_COMPILE_CACHE = join(reports, 'compiled')
const total = { passed: 0, failed: 0, skipped: 0 }
const failures = []

/** Its output is piped, so that no runner redraws the terminal over another's lines. */
async function succeeds(args, extraEnv) {
  const child = spawn(node, args, {
    cwd: root,
    env: { ...env, ...extraEnv },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  child.stdout.on('data', (chunk) => process.stdout.write(chunk))
  child.stderr.on('data', (chunk) => process.stderr.write(chunk))
  const [code] = await once(child, 'close')
  return code === 0
}

function count(title, { passed = 0, failed = 0, skipped = 0 }) {
  total.passed += passed
  total.failed += failed
  total.skipped += skipped
  if (failed > 0) failures.push(title)
  console.log(`== ${title}: ${failed > 0 ? 'FAILED' : 'ok'}`)
}

async function check(title, script) {
  const isOk = await succeeds(['--run', script])
  count(title, isOk ? { passed: 1 } : { failed: 1 })
  return isOk
}

/** A runner that fails outside any test, or that ran none, counts as a failure too. */
async function suite(title, args, extraEnv, report, countsOf) {
  const isOk = await succeeds(args, extraEnv)
  const counts = existsSync(report) ? countsOf(JSON.parse(readFileSync(report, 'utf8'))) : {}
  count(title, isOk && counts.passed > 0 ? counts : { ...counts, failed: counts.failed || 1 })
}

function runVitest() {
  const report = join(reports, 'vitest.json')
  const args = [join(root, 'node_modules/vitest/vitest.mjs'), 'run', '--reporter=default', '--reporter=json']
  return suite('Unit and process tests', [...args, `--outputFile.json=${report}`], {}, report, (counts) => ({
    passed: counts.numPassedTests,
    failed: counts.numFailedTests,
    skipped: counts.numPendingTests,
  }))
}

async function runPlaywright(browserFetched) {
  await browserFetched
  const chromium = await getChromium(node)
  if (!chromium)
    return count('Finding Chromium (put one on PATH, or name it in SLUICE_TEST_CHROMIUM)', { failed: 1 })
  if (hasDisplay()) downloadElectron(node)
  const report = join(reports, 'playwright.json')
  const args = [join(root, 'node_modules/playwright/cli.js'), 'test', '--reporter=list,json']
  const extraEnv = { SLUICE_TEST_CHROMIUM: chromium, PLAYWRIGHT_JSON_OUTPUT_FILE: report }
  await suite('Window tests', args, extraEnv, report, ({ stats }) => ({
    passed: stats.expected,
    failed: stats.unexpected + stats.flaky,
    skipped: stats.skipped,
  }))
}

async function runTests() {
  const browserFetched = succeeds([join(root, 'scripts/fetch-chromium.js')])
  const isBuilt = await check('Build', 'build')
  await Promise.all(isBuilt ? [runVitest(), runPlaywright(browserFetched)] : [browserFetched])
}

async function runChecks() {
  await check('Types', 'typecheck')
  await check('Lint', 'lint')
  await check('Unused code', 'unused')
  await check('Format', 'format:check')
}

await Promise.all([runTests(), runChecks()])
rmSync(reports, { recursive: true, force: true })

if (failures.length > 0) console.log(`\nFailed: ${failures.join(', ')}`)
console.log(
  `\n${total.passed} passed, ${total.failed} failed${total.skipped ? `, ${total.skipped} skipped` : ''}`,
)
process.exitCode = total.failed > 0 ? 1 : 0
