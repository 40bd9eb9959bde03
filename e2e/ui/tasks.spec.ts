// What people open an inspector for, done as they would do it.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { script } from '../support/sandbox.ts'
import { expect, rawServer, test } from './window.ts'

/** Reads `initialize`, and answers only once a file exists. */
const waitingFor = (file) =>
  script(`
    console.error('waiting for the database lock')
    process.stdin.once('data', (line) => {
      const { id, params: { protocolVersion } } = JSON.parse(line)
      const timer = setInterval(() => {
        if (!fs.existsSync(${JSON.stringify(file)})) return
        clearInterval(timer)
        const result = { protocolVersion, capabilities: {}, serverInfo: { name: 'db', version: '1' } }
        console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
      }, 20)
    })`)

/** Answers about the archive last, and after as long again as all else took: slowest on however busy a machine. */
const HOLDS_BACK_SLOW_CALLS = script(`
  const slow = []
  const answer = (id, result = { content: [] }) => console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
  readline.createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line)
    if (method === 'initialize')
      answer(id, { ...params, capabilities: { tools: {} }, serverInfo: { name: 'search', version: '1' } })
    if (method !== 'tools/call') return
    if (line.includes('archive')) slow.push(id)
    else answer(id)
    if (line.includes('page 2000')) setTimeout(() => slow.toReversed().forEach((each) => answer(each)), performance.now())
  })`)

test('explains a server that hangs on initialize, until it answers', async ({ app, box }) => {
  const release = join(box.folder, 'release')
  const handshake = box.start(['--name', 'db', '--', ...waitingFor(release)]).initialize()

  await expect(app.currentProblems).toContainText('db: The server has not answered the handshake')
  for (const answer of ["It is the server's turn", 'waiting for the database lock', 'Fix:'])
    await expect(app.currentProblems.getByText(answer).first()).toBeInViewport()
  await expect(app.row('initialize').getByRole('img', { name: 'found an error' })).toBeVisible()
  await expect(app.session('db').getByRole('img', { name: '1 problem' })).toBeVisible()
  await expect(app.button('Problems')).toHaveAccessibleDescription('1')

  await app.button('Hide the explanation').click()
  await app.session('db').click()
  await expect(app.sessionProblems).toContainText('Fix:')
  await app.session('All traffic').click()
  await expect(app.currentProblems.getByRole('button', { name: 'Show the explanation' })).toBeVisible()

  await app.currentProblems.getByRole('button', { name: 'Open the call' }).click()
  await expect(app.call).toContainText('handshake-unanswered')
  await expect(app.currentProblems).toBeHidden()

  writeFileSync(release, '')
  await handshake
  await expect(app.call).toContainText('handshake-slow')
  await app.session('All traffic').click()
  await expect(app.currentProblems).toBeHidden()
})

test('names stray stdout, once for all the sessions that had it', async ({ app, box, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  for (const stdout of ['Listening on stdio\n', 'Cache is warm\n']) {
    const server = await rawServer(box, 'chatty')
    await server.call('print', { stdout })
    await server.end()
  }
  await box.start(['--name', 'absent', '--', 'no-such-server']).end()
  await expect(app.currentProblems).toContainText(/absent: The server could not be started.*1 of 2/)
  await app.currentProblems.getByRole('button', { name: 'Dismiss' }).click()
  await page.reload()
  await expect(app.currentProblems).toContainText(
    /chatty: The server writes other text to stdout.*Cache is warm/,
  )

  await page.keyboard.press('p')
  const list = page.getByRole('listbox', { name: 'Problems' })
  // On a busy machine there may also be a warning of a slow start.
  const problems = list.getByRole('option').filter({ has: page.getByRole('img', { name: 'Error' }) })
  await expect(problems).toHaveCount(2)
  await page.keyboard.press('/')
  await page.keyboard.type('chatty')
  await expect(problems).toHaveText([/stdout-noise.*2 sessions/])
  await page.getByRole('listbox', { name: 'Occurrences' }).getByRole('option').last().click()
  await app.button('Copy as text').click()
  await expect(page.getByText('Copied')).toBeVisible()
  expect(await page.evaluate(() => navigator.clipboard.readText())).toMatch(
    /At fault: the server.*Listening on stdio.*Fix: /s,
  )
  await app.button('Open the session').click()
  await expect(app.sessionProblems).toContainText('Listening on stdio')

  // A start that goes well ends the matter.
  await rawServer(box, 'chatty')
  await app.button('Problems').click()
  await expect(list).toContainText(/In earlier sessions only.*stdout-noise/)
  await app.button('Traffic').click()
  await app.session('All traffic').click()
  await expect(app.currentProblems).toBeHidden()
})

test('finds both slow calls among 2,000', async ({ app, box, page }) => {
  const server = box.start(['--name', 'search', '--', ...HOLDS_BACK_SLOW_CALLS])
  await server.initialize()
  const calls = []
  for (let n = 1; n <= 2000; n++) {
    const isSlow = n === 137 || n === 1650
    calls.push(server.call('lookup', { query: isSlow ? `archive ${n}` : `page ${n}` }))
    if (!isSlow && n % 100 === 0) await calls.at(-1)
  }
  await Promise.all(calls)
  await app.expectCalls(2001)

  await page.keyboard.press('/')
  await page.keyboard.type('tool:lookup\n')
  await app.sortBy('Took')
  await expect(app.rows.nth(0)).toContainText('archive 137')
  await expect(app.rows.nth(1)).toContainText('archive 1650')

  const [, second] = await box.json('calls', '--filter', 'archive')
  await app.filter.fill(`tool:lookup duration:>=${Math.floor(second.durationMs)}ms`)
  await expect(app.rows).toHaveText([/archive 137/, /archive 1650/])
})
