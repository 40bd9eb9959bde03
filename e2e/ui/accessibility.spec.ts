import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { auditor } from './auditor.ts'
import { askingFor, barOf, writePolicy } from './holding.ts'
import { expect, rawServer, test } from './window.ts'

test('axe finds nothing serious on any screen, in either theme', async ({ app, box, page }) => {
  test.slow()
  const { faults, audit } = auditor(page)
  const auditPopup = async (place, open, role = 'dialog') => {
    await open()
    await expect(page.getByRole(role)).toBeVisible()
    await audit(place, `[role=${role}]`)
    const cancel = page.getByRole(role).getByRole('button', { name: 'Cancel' })
    await ((await cancel.isVisible()) ? cancel.click() : page.keyboard.press('Escape'))
    await expect(page.getByRole(role)).toBeHidden()
  }
  const auditTabs = async (place, list) => {
    for (const tab of await list.getByRole('tab').all()) {
      if ((await tab.getAttribute('aria-selected')) === 'true') continue
      await tab.click()
      await audit(`${place}, ${await tab.innerText()}`, '[role=tabpanel]')
    }
  }

  await audit('First run')
  mkdirSync(join(box.folder, '.cursor'))
  writeFileSync(join(box.folder, '.cursor/mcp.json'), '{"mcpServers": {"git": {"command": "uvx"}}}')
  writePolicy(box, 'files', askingFor('write_file'))
  const server = await rawServer(box, 'files')
  const front = box.start(['--transport', 'http', '--', ...fixture('raw-server.js')])
  const url = await front.address()
  const remote = await legacyClient(box, new StreamableHTTPClientTransport(new URL(url)))
  await remote.listTools()
  await remote.callTool({ name: 'fail', arguments: { message: 'No such file' } })
  await server.request('tools/list')
  await server.call('print', { stdout: 'ready\n', stderr: 'started\n' })
  server.send({
    id: 'held',
    method: 'tools/call',
    params: { name: 'write_file', arguments: { path: 'a.md' } },
  })
  await expect(barOf(page)).toBeVisible()
  await expect(app.currentProblems).toBeVisible()

  await app.open('fail')
  for (const keys of ['s', 'n', 'look again\n']) await page.keyboard.type(keys)
  await audit('A call')
  await auditTabs('A call', app.call)
  await auditPopup('Menu', () => app.row('print').click({ button: 'right' }), 'menu')
  for (const name of [
    'Saved filters',
    'Filter syntax',
    'Intercept',
    'Edit…',
    'Command palette',
    'Keyboard shortcuts',
  ])
    await auditPopup(name, () => app.button(name).click())
  for (const filter of ['s', 'colour:red']) {
    await app.filter.fill(filter)
    await expect(page.getByRole('search').locator('.popup')).toContainText(
      filter === 's' ? 'server:' : 'no field',
    )
    await audit(`The filter ${filter}`, '[role=search]')
  }
  await app.button('Clear the filter').click()
  await app.session('files').click()
  await expect(app.sessionProblems).toBeVisible()

  for (const view of ['Sequence', 'Log']) await app.button(view).click()
  await expect(page.getByRole('grid', { name: 'Sequence' })).toContainText('print')
  await expect(page.getByRole('log', { name: 'Log lines' })).toContainText('started')

  const screens = await page.getByRole('navigation').locator('[data-screen]').all()
  expect(screens.length).toBeGreaterThan(5)
  for (const screen of screens) {
    const name = await screen.getAttribute('aria-label')
    await screen.click()
    const main = page.getByRole('main', { name })
    await expect(main.getByRole('heading').first()).toBeVisible()
    // A row opens its details.
    await expect(page.getByRole('status', { name: 'Loading' })).toHaveCount(0)
    const row = main.getByRole('tabpanel').getByRole('row').nth(1)
    if (await row.isVisible()) await row.click()
    await audit(name)
    await auditTabs(name, main)
  }

  await app.button('Routes').click()
  await auditPopup('New route', () => app.button('Add a command').click())
  await app.button('Connect').click()
  await auditPopup('Connecting', () => page.getByRole('switch', { name: 'Connect all of Cursor' }).click())

  expect(faults).toEqual([])
})
