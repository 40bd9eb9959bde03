import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../support/sandbox.ts'
import { expect, rawServer, test } from './window.ts'

test('keeps its rows while disconnected, and catches up afterwards', async ({ app, box, page }) => {
  expect(page.url()).not.toContain('token')
  const server = await rawServer(box)
  await app.expectCalls(1)

  await app.service.peer.kill()
  await expect(page.getByRole('alert')).toContainText('Disconnected from Sluice')
  await server.call('meanwhile')
  await expect(app.rows).toHaveText([/initialize/])

  // The new address brings a new token, which the first tab picks up too.
  const { url } = await box.ui('--port', new URL(app.service.url).port)
  await (await page.context().newPage()).goto(url)
  await expect(app.row('meanwhile')).toBeVisible()
  await expect(page.getByRole('alert')).toBeHidden()
})

test('saves settings, and refuses a limit that is no number', async ({ app, box, page }) => {
  const root = page.locator('html')
  const days = page.getByRole('textbox', { name: 'Keep sessions for' })
  await page.emulateMedia({ colorScheme: 'dark' })
  await expect(root).toHaveCSS('color-scheme', 'dark')

  await app.button('Settings').click()
  await expect(page.getByText(box.home, { exact: true })).toBeVisible()
  await page.getByRole('radio', { name: 'Light' }).click()
  await expect(root).toHaveCSS('color-scheme', 'light')
  await days.fill('soon')
  await expect(page.getByRole('alert')).toHaveText('Enter a number above 0.')
  await days.fill('7')
  await days.press('Enter')
  await expect(page.getByText('Saved')).toBeVisible()

  await page.reload()
  await app.button('Settings').click()
  await expect(days).toHaveValue('7')
  await expect(page.getByRole('radio', { name: 'Light' })).toBeChecked()
})

test('runs actions from the palette, and lists the shortcuts', async ({ app, box, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const server = await rawServer(box, 'library')
  await server.call('echo', { text: 'copy me' })
  await expect(app.row('echo')).toContainText('ok')
  const run = async (words) => {
    await page.keyboard.press('ControlOrMeta+k')
    await page.getByRole('combobox').fill(words)
    await expect(page.getByRole('dialog').getByRole('option', { selected: true })).toContainText(words)
    await page.keyboard.press('Enter')
  }

  await run('library')
  await expect(app.overview).toContainText('raw-server.js')
  await app.open('echo')
  await run('Copy the response')
  await expect(page.getByText('Copied')).toBeVisible()
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(server.lines.at(-1))

  await page.keyboard.press('?')
  const manual = readFileSync(join(ROOT, 'docs/reference/shortcuts.md'), 'utf8')
  const documented = [...manual.matchAll(/\| `(.+)` +\| (.+?) +\|$/gm)].map(
    ([, keys, does]) =>
      `${does} ${keys.replace('Ctrl/Cmd', process.platform === 'darwin' ? '⌘' : 'Ctrl').replaceAll(/[+ ]/g, '')}`,
  )
  await expect(page.getByRole('dialog', { name: 'Keyboard shortcuts' }).getByRole('listitem')).toHaveText(
    documented,
  )
  await page.keyboard.press('Escape')
  await expect(app.table).toBeFocused()
  await expect(app.call).toBeVisible()
})
