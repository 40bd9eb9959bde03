import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { official } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { expect, test as base } from './window.ts'

const [command, ...args] = official('everything')
const configOf = (mcpServers) => `${JSON.stringify({ mcpServers }, null, '\t')}\n`
const ORIGINAL = configOf({ everything: { command, args } })
const cursorFile = (box) => join(box.folder, '.cursor/mcp.json')
const read = (path) => readFileSync(path, 'utf8')

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true })
  writeFileSync(path, text)
}

// The client is there before Sluice first starts.
const test = base.extend({
  box: async ({ box }, provide) => {
    write(cursorFile(box), ORIGINAL)
    await provide(box)
  },
})

const press = (page, name) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click()

test('goes from first launch to a live call, and back to the same bytes', async ({ app, box, page }) => {
  const dialog = page.getByRole('dialog')
  await expect(page.getByRole('list', { name: 'Clients found' })).toHaveText(/Cursor.*everything.*1 server/)
  await app.button('Connect 1 server').click()
  await expect(dialog.getByRole('insertion').filter({ hasText: '"--name"' })).toBeVisible()
  expect(read(cursorFile(box))).toBe(ORIGINAL)

  await press(page, 'Connect')
  await expect(dialog).toContainText(/Connected everything.*Restart.*Cursor.*Waiting for traffic/)
  const backup = await dialog
    .getByText(/^Backup /)
    .locator('bdi')
    .textContent()
  expect(read(backup)).toBe(ORIGINAL)
  await expect(dialog.getByRole('button', { name: 'Done' })).toBeFocused()
  await page.keyboard.press('Enter')
  await expect(page.getByRole('status')).toContainText(/Restart.*Cursor/)

  await app.button('Connect').click()
  const row = page.getByRole('listitem', { name: 'everything' })
  await expect(row).toContainText('Waiting for traffic')
  const entry = JSON.parse(read(cursorFile(box))).mcpServers.everything
  const client = await legacyClient(box, { ...entry, env: { ...box.env, ...entry.env }, stderr: 'ignore' })
  await client.callTool({ name: 'get-sum', arguments: { a: 2, b: 40 } })
  await expect(row).toContainText('Traffic seen')
  await app.button('Show the session of everything').click()
  await app.open('get-sum')
  await expect(app.panel).toContainText('42')

  await app.button('Connect').click()
  await box.spawn([entry.command, ...entry.args], { env: { NODE_OPTIONS: '--require no-such-module' } }).end()
  await expect(row).toContainText('Has a problem')

  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('option', { name: 'Disconnect everything' }).click()
  await expect(dialog.getByRole('deletion').filter({ hasText: '"--name"' })).toBeVisible()
  await press(page, 'Disconnect')
  await expect(dialog).toContainText('Disconnected everything')
  expect(read(cursorFile(box))).toBe(ORIGINAL)
})

test('offers a new server, and overwrites neither a later edit nor a broken file', async ({
  app,
  box,
  page,
}) => {
  const dialog = page.getByRole('dialog')
  const servers = { everything: { command, args }, notes: { command: 'notes-server' } }
  const notice = page.getByRole('status').filter({ hasText: 'new server' })
  await expect(app.button('Connect 1 server')).toBeVisible()
  await app.button('Start the demo').focus()
  write(cursorFile(box), configOf(servers))
  await expect(notice).toContainText('A new server in Cursor: notes')
  await expect(app.button('Start the demo')).toBeFocused()

  await app.button('Connect it').click()
  await expect(dialog).toContainText('Connect notes?')
  const edited = configOf({ ...servers, later: { command: 'later-server' } })
  write(cursorFile(box), edited)
  await press(page, 'Connect')
  await expect(dialog.getByRole('alert')).toContainText(/Cursor's config: It changed/)
  expect(read(cursorFile(box))).toBe(edited)
  for (const name of ['Review again', 'Connect', 'Done']) await press(page, name)
  await expect(notice).toContainText('A new server in Cursor: later')
  await notice.getByRole('button', { name: 'Dismiss' }).click()
  await expect(notice).toBeHidden()

  await app.button('Connect').click()
  await expect(page.getByRole('switch', { checked: true })).toHaveAccessibleName('Connect notes')
  const project = join(box.folder, 'my project')
  await app.button('Add a project folder').click()
  await dialog.getByRole('textbox').fill(project)
  await press(page, 'Add')
  await expect(dialog.getByRole('alert')).toContainText(project)
  write(join(project, '.vscode/mcp.json'), '{\n  "servers": oops\n}')
  await press(page, 'Add')
  const vsCode = page.getByRole('region', { name: 'VS Code' })
  await expect(vsCode.getByRole('alert')).toHaveText(/alone\. It is not valid JSON at line 2, column 14/)
  write(join(project, '.vscode/mcp.json'), JSON.stringify({ servers: { shop: { command: 'shop-server' } } }))
  await app.button('Look for clients again').click()
  await expect(vsCode).toContainText('shop-server')
  await page.getByRole('switch', { name: 'Connect all servers' }).click()
  await expect(dialog.getByText('usually committed')).toBeInViewport()
  await expect(dialog).toContainText(/usually committed.*Cursor.*later-server/)
  await press(page, 'Cancel')
  await app.button(`Stop listing ${project}`).click()
  await expect(vsCode).toBeHidden()

  await app.button('Set up another client').click()
  await dialog.getByRole('textbox', { name: 'Command or URL' }).fill('notes-server')
  await dialog.getByRole('textbox', { name: 'Name' }).fill('notes')
  const snippet = JSON.parse(await dialog.getByRole('group', { name: 'Snippet' }).textContent())
  expect(snippet.mcpServers.notes).toEqual(JSON.parse(read(cursorFile(box))).mcpServers.notes)
})
