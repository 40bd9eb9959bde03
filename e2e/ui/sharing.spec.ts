import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ROOT } from '../support/sandbox.ts'
import { expect, test } from './window.ts'

test.use({ permissions: ['clipboard-read', 'clipboard-write'] })

test('imports a dropped file, copies a call, and exports without secrets', async ({ app, box, page }) => {
  const whole = readFileSync(join(ROOT, 'e2e/fixtures/formats/recording-1/shop.sluice'), 'utf8').replace(
    '[REDACTED]',
    'planted-42',
  )
  const dialog = page.getByRole('dialog')
  const dataTransfer = await page.evaluateHandle(
    (text) => {
      const dragged = new DataTransfer()
      dragged.items.add(new File([text], 'cut.sluice'))
      return dragged
    },
    whole.slice(0, -60),
  )
  await page.dispatchEvent('h1', 'drop', { dataTransfer })
  await expect(dialog).toContainText(/Imported "shop" with 3 calls.*Line 9 is cut short/)
  await app.button('Done').click()

  const choosing = page.waitForEvent('filechooser')
  await app.button('Import a recording').click()
  await (
    await choosing
  ).setFiles({ name: 'whole.sluice', mimeType: 'text/plain', buffer: Buffer.from(whole) })
  await expect(dialog).toContainText('in place of a copy that held less')
  await app.button('Done').click()
  await expect(app.sessions.getByRole('option')).toHaveText([/All traffic/, /shop/])
  await expect(app.overview).toContainText('Imported')
  await expect(app.row('order')).toContainText(/error/i)

  await app.chooseFromMenu(app.row('login'), 'Copy', 'Copy as curl')
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toContain('"password":"[REDACTED]"')

  await app.button('Export the session').click()
  await expect(dialog.getByRole('row').last()).toHaveText(/password.*tools\/call login: request.*1/)
  const downloading = page.waitForEvent('download')
  await dialog.getByRole('button', { name: 'Export' }).click()
  const download = await downloading
  expect(download.suggestedFilename()).toMatch(/^shop-[\d-]+\.sluice$/)
  expect(readFileSync(await download.path(), 'utf8')).toMatch(/REDACTED.*Sold out.*"type":"end"/s)
  await expect.poll(() => readdirSync(join(box.home, 'transit'))).toEqual([])
  expect((await fetch(download.url())).status).toBe(401)
})
