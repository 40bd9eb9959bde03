import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { record } from '../support/recording.ts'
import { expect, test } from './window.ts'

test('a mock is made from a session, edited, served and deleted', async ({ app, box, page }) => {
  const session = record(box, 'shop')
  session.say('client', { id: 'list', method: 'tools/list' })
  session.say('server', { id: 'list', result: { tools: [{ name: 'pay', inputSchema: { type: 'object' } }] } })
  session.call('pay', { password: 'hunter2-x' }, { content: [] })
  await app.expectCalls(2)
  await app.chooseFromMenu(app.session('shop'), 'Make a mock')
  const entry = page.getByRole('list', { name: 'Entries' }).getByRole('button').last()
  await expect(entry).toHaveText('tools/callpaypassword: "[REDACTED]"Result')

  await entry.click()
  await expect(page.getByRole('textbox', { name: 'Mock' })).toBeFocused()
  await page.keyboard.press('End')
  await page.keyboard.press('Enter')
  await page.keyboard.press('Home')
  await page.keyboard.press('Shift+End')
  await page.keyboard.insertText('    delay: 2')
  const problems = page.getByRole('list', { name: 'Problems' })
  await expect(problems).toContainText('"delay" must be a time')
  await page.keyboard.insertText('s')
  await expect(problems).toBeHidden()
  await page.keyboard.press('ControlOrMeta+S')
  await expect(app.button('Saved')).toBeVisible()
  const folder = join(box.home, 'mocks')
  expect(readFileSync(join(folder, 'shop.yaml'), 'utf8')).toContain('\n    delay: 2s\n')

  await app.button('New').click()
  await page.getByRole('menuitem', { name: 'From the catalogue of shop' }).click()
  await expect(page.getByText('gets a generated answer')).toBeVisible()
  await app.button('Serve…').click()
  await expect(page.getByRole('group', { name: 'Snippet' })).toContainText('shop-2.yaml')
  await app.button('Serve as a route').click()
  await expect(page.getByRole('heading', { name: 'shop-2-mock' })).toBeVisible()

  await app.button('Mocks').click()
  await app.button('Delete the mock').click()
  await app.button('Delete').click()
  await expect(entry).toContainText('after 2')
  expect(readdirSync(folder)).toEqual(['shop.yaml'])
})
