import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { record } from '../support/recording.ts'
import { expect, test } from './window.ts'

test('compares two calls, two sessions and their catalogues', async ({ app, box, page }) => {
  for (const n of [1, 2]) {
    const { call, say, end } = record(box, 'shop')
    const description = `Places an order, as of version ${n}. ${'It says more. '.repeat(20)}`
    say('client', { id: 'l', method: 'tools/list' })
    say('server', { id: 'l', result: { tools: [{ name: 'order', description }] } })
    const items = Array.from({ length: 40 }, (_, index) => ({ sku: `item-${index}` }))
    const text = JSON.stringify({ at: n, items, token: `hunter${n}`, total: `sum-${n}` })
    call('order', { run: 'same' }, { content: [{ type: 'text', text }] })
    call(n === 1 ? 'refund' : 'invoice')
    end()
  }
  await app.expectCalls(6)
  const dialog = page.getByRole('dialog')
  const changes = dialog.getByRole('list', { name: 'Changed paths' }).getByRole('listitem')

  await app.chooseFromMenu(app.row('order').first(), 'Compare with…')
  await dialog.getByRole('option', { name: 'order' }).click()
  await expect(changes).toHaveText([/text\.at1 → 2/, /tokenA different secret/, /total"sum-1" → "sum-2"/])
  await expect(dialog.locator('.view-lines').last()).toContainText('item-0')
  await changes.last().getByRole('button').first().click()
  await expect(dialog.locator('.view-lines').last()).toContainText('sum-2')
  await expect(dialog).not.toContainText('hunter')
  await app.button('Ignore result.content[0].text.at').click()
  await expect(changes).toHaveCount(2)
  await dialog.getByRole('textbox', { name: 'Path to ignore' }).fill('a..b')
  await page.keyboard.press('Enter')
  await expect(dialog.getByRole('alert').first()).toContainText('Cannot read the path')

  await page.keyboard.press('Escape')
  expect(readFileSync(join(box.home, 'settings.json'), 'utf8')).toContain('result.content[0].text.at')
  await app.chooseFromMenu(app.row('order').last(), 'Compare with its previous call')
  await expect(changes).toHaveCount(2)
  await app.button('Reveal secrets').click()
  await expect(changes.first()).toContainText('"hunter1" → "hunter2"')
  await page.keyboard.press('Escape')

  await app.chooseFromMenu(app.session('shop').first(), 'Compare with another session…')
  await dialog.getByRole('option', { name: 'shop' }).click()
  const calls = dialog.getByRole('listbox', { name: 'Calls that differ' }).getByRole('option')
  await expect(calls).toHaveText([/tools\/listchanged/, /orderchanged/, /refundmissing/, /invoiceadded/])
  await calls.nth(1).click()
  await expect(changes).toHaveText([/token/, /total/])
  await dialog.getByRole('radio', { name: 'Catalogue' }).click()
  await expect(changes).toHaveText([/tools\.order\.description…version 1\..* → …version 2\./])
  await expect(changes.getByText('version 2')).toBeInViewport({ ratio: 0.9 })
})

test('compares catalogue files, also as PowerShell saves them', async ({ app, page }) => {
  await app.button('Command palette').click()
  await page.getByRole('option', { name: 'Compare two catalogue files' }).click()
  for (const [side, description, encoding] of [
    ['Before', 'Café', 'utf8'],
    ['After', 'Thé', 'utf16le'],
  ]) {
    const buffer = Buffer.from(
      `\uFEFF${JSON.stringify({ tools: [{ name: 'order', description }] })}`,
      encoding,
    )
    await page.getByLabel(side).setInputFiles({ name: `${side}.json`, mimeType: 'application/json', buffer })
  }
  await app.button('Compare').click()
  await expect(page.getByRole('list', { name: 'Changed paths' })).toContainText('"Café" → "Thé"')
})
