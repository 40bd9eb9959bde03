import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { answerTo, expectDiff, replaceText, writePolicy } from './holding.ts'
import { expect, test } from './window.ts'

const POLICY = `version: "1"
tools:
  add:
    rules:
      - { name: no sums, action: deny }
  echo:
    rules:
      - { name: echoes a day, rate_limit: 50/day }
`

async function openPolicyOfDesk({ app, box, page }) {
  const client = await legacyClient(box, box.wrapped(fixture('modern-server.js'), '--name', 'desk'))
  await client.listTools()
  await answerTo(client, 'add', { a: 1, b: 2 })
  await answerTo(client, 'echo', { text: 'hello' })
  await expect(app.row('hello')).toContainText('ok')
  await app.button('Policies').click()
  await page.getByRole('option', { name: 'desk' }).click()
  return { client, pane: page.getByRole('region', { name: 'Policy', exact: true }) }
}

test('drafts, checks, tries and saves a policy, and meters its quota', async ({ app, box, page }) => {
  const { client, pane } = await openPolicyOfDesk({ app, box, page })
  await app.button('Draft from recorded traffic').click()
  await expect(pane.locator('.view-lines')).toContainText('add:')

  await replaceText(pane, 'version: "1"\ndefault: maybe\n')
  await expect(pane.getByRole('list', { name: 'Problems' })).toContainText(/allow.*line 2/)
  await expect(pane.locator('.squiggly-error')).toBeAttached()
  await page.keyboard.press('ControlOrMeta+S')
  await expect(pane.getByRole('alert').filter({ hasText: 'allow' })).toBeVisible()

  const suggestions = page.locator('.suggest-widget')
  await replaceText(pane, 'version: "1"\ntools:\n  ')
  for (const [typed, offered] of [
    ['ech', 'echo'],
    ['rul', 'rules'],
    ['act', 'action'],
    ['req', 'require_approval'],
  ]) {
    await page.keyboard.type(typed)
    await expect(suggestions.locator('.focused')).toContainText(offered)
    await page.keyboard.press('Tab')
  }
  await expect(pane.locator('.view-lines')).toContainText(/action:\srequire_approval/)
  // Monaco drops a hover if the text's markers change while it is being worked out.
  await expect(async () => {
    await page.mouse.move(0, 0)
    await pane.locator('.view-lines').getByText('action', { exact: true }).hover()
    await expect(page.locator('.monaco-hover:visible')).toContainText('deny', { timeout: 3000 })
  }).toPass()

  await replaceText(pane, POLICY)
  const asked = []
  page.on('dialog', (dialog) => {
    asked.push(dialog.type())
    void dialog.accept()
  })
  await page.reload()
  expect(asked).toEqual(['beforeunload'])
  await app.button('Policies').click()
  await page.getByRole('option', { name: /desk.*unsaved/ }).click()
  await app.button('Dry run').click()
  const dryRun = page.getByRole('region', { name: 'Dry run' })
  await expect(dryRun).toContainText('Of 2 recorded calls, 1 would have been denied and 0 held.')
  await expect(dryRun.getByRole('listitem')).toHaveText(/add.*a: 1, b: 2.*denied.*no sums/)

  await page.keyboard.press('ControlOrMeta+S')
  await expect(app.button('Saved')).toBeVisible()
  expect(readFileSync(join(box.home, 'policies/desk.yaml'), 'utf8')).toBe(POLICY)
  await expect.poll(() => answerTo(client, 'add', { a: 1, b: 1 })).toContain('[POLICY DENIED]')
  await answerTo(client, 'echo', { text: 'counted' })
  await expect(page.getByRole('meter', { name: 'echoes a day' })).toHaveAttribute('aria-valuenow', '1')
  await dryRun.getByRole('listitem').click()
  await expect(app.selectedRow).toContainText('a: 1, b: 2')
})

test('scans only when told to, notices a change on disk, and deletes', async ({ app, box, page }) => {
  const { pane } = await openPolicyOfDesk({ app, box, page })
  const dialog = page.getByRole('alertdialog')
  await app.button('Draft from a scan…').click()
  await expect(dialog).toContainText(/run this command.*modern-server\.js/)
  await app.button('Start and scan').click()
  await expect(pane.locator('.view-lines')).toContainText('count:')

  const file = writePolicy(box, 'desk', POLICY)
  await app.button('Compare').click()
  await expectDiff(dialog, 'no sums', 'add:')
  await app.button('Overwrite the file').click()
  await expect(app.button('Saved')).toBeVisible()
  expect(readFileSync(file, 'utf8')).toContain('deploy:')

  writePolicy(box, 'desk', POLICY)
  await expect(pane.locator('.view-lines')).toContainText('no sums')
  await app.button('Delete the policy').click()
  await app.button('Delete').click()
  await expect(pane).toContainText('No policy for desk')
  expect(existsSync(file)).toBe(false)
})

test("keeps the team's Redis address hidden, and says why one is refused", async ({ app, page }) => {
  await app.button('Settings').click()
  const address = page.getByLabel('Redis address')
  await expect(address).toHaveAttribute('type', 'password')
  await address.fill('not an address')
  await app.button('Save').click()
  await expect(page.getByRole('alert')).toContainText('redis://')
  await address.fill('')
  await page.getByLabel('Key prefix').fill('blue')
  await app.button('Save').click()
  await expect(app.button('Save')).toBeHidden()
  await page.reload()
  await app.button('Settings').click()
  await expect(page.getByLabel('Key prefix')).toHaveValue('blue')
})
