// `npm test`: every check and every test, counted in one closing line. A check counts as one test.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { getChromium } from './chromium.js'
import { downloadElectron, hasDisplay } from './electron-binary.js'
import { root, run, setUp } from './setup.js'

const { node, env, npmRun } = await setUp()
const reports = mkdtempSync(join(tmpdir(), 'sluice-reports-'))
// The tests start hundreds of processes, most of whose time would go into compiling the same modules.
env.NODE_COMPILE_CACHE = join(reports, 'compiled')
// A missing browser is fetched while the other tests run.
const browserFetched = once(
  spawn(node, [join(root, 'scripts/fetch-chromium.js')], { env, stdio: 'inherit' }),
  'exit',
)
const total = { passed: 0, failed: 0, skipped: 0 }

function check(title, work) {
  console.log(`\n== ${title}`)
  const isOk = work()
  total[isOk ? 'passed' : 'failed']++
  console.log(isOk ? 'ok' : 'FAILED')
  return isOk
}

/** A runner that fails outside any test, or that ran none, counts as a failure too. */
function suite(title, args, extraEnv, report, countsOf) {
  console.log(`\n== ${title}`)
  const isOk = run(node, args, { env: { ...env, ...extraEnv } })
  const {
    passed = 0,
    failed = 0,
    skipped = 0,
  } = existsSync(report) ? countsOf(JSON.parse(readFileSync(report, 'utf8'))) : {}
  total.passed += passed
  total.skipped += skipped
  total.failed += isOk && passed > 0 ? failed : Math.max(1, failed)
}

function runVitest() {
  const report = join(reports, 'vitest.json')
  const args = [join(root, 'node_modules/vitest/vitest.mjs'), 'run', '--reporter=default', '--reporter=json']
  suite('Unit and process tests', [...args, `--outputFile.json=${report}`], {}, report, (counts) => ({
    passed: counts.numPassedTests,
    failed: counts.numFailedTests,
    skipped: counts.numPendingTests,
  }))
}

async function runPlaywright() {
  await browserFetched
  const chromium = await getChromium(node)
  if (!chromium)
    return void check(
      'No Chromium could be had. Put one on PATH, or name it in SLUICE_TEST_CHROMIUM.',
      () => false,
    )
  if (hasDisplay()) downloadElectron(node)
  const report = join(reports, 'playwright.json')
  const args = [join(root, 'node_modules/playwright/cli.js'), 'test', '--reporter=list,json']
  const extraEnv = { SLUICE_TEST_CHROMIUM: chromium, PLAYWRIGHT_JSON_OUTPUT_FILE: report }
  suite('Window tests', args, extraEnv, report, ({ stats }) => ({
    passed: stats.expected,
    failed: stats.unexpected + stats.flaky,
    skipped: stats.skipped,
  }))
}

check('Format', () => npmRun('format:check'))
check('Lint', () => npmRun('lint'))
check('Types', () => npmRun('typecheck'))
if (check('Build', () => npmRun('build'))) {
  runVitest()
  await runPlaywright()
}
rmSync(reports, { recursive: true, force: true })

console.log(
  `\n${total.passed} passed, ${total.failed} failed${total.skipped ? `, ${total.skipped} skipped` : ''}`,
)
process.exitCode = total.failed > 0 ? 1 : 0
