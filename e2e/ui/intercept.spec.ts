import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { answerTo, barOf, chooseMore, expectDiff, replaceText } from './holding.ts'
import { expect, test } from './window.ts'

const connect = (box) => legacyClient(box, box.wrapped(fixture('modern-server.js'), '--name', 'desk'))

/** A running proxy hears of a change a moment later, so this calls until a call waits. */
async function callUntilHeld(page, client, text) {
  for (;;) {
    const answer = answerTo(client, 'echo', { text })
    const held = expect(barOf(page))
      .toContainText(text)
      .then(() => true)
    held.catch(() => {})
    if (await Promise.race([held, answer.then(() => false)])) return { answer }
    await page.waitForTimeout(50)
  }
}

test('asks about the calls of a running session once Intercept is on', async ({ app, box, page }) => {
  const client = await connect(box)
  expect(await answerTo(client, 'echo', { text: 'free' })).toBe('free')
  await app.button('Intercept').click()
  await page.getByRole('radio', { name: 'Every call' }).click()
  await expect(app.button('Intercepting all tools')).toBeVisible()
  await page.keyboard.press('Escape')

  const { answer } = await callUntilHeld(page, client, 'asked')
  await chooseMore(page, 'allow', 'Always allow this tool')
  expect(await answer).toBe('asked')

  await app.button('Intercepting all tools').click()
  await expect(page.getByRole('list', { name: 'Always allowed' })).toContainText(/echo.*desk/)
  await app.button('Ask about echo again').click()
  await expect(page.getByRole('list', { name: 'Always allowed' })).toBeHidden()
  await page.getByRole('radio', { name: 'Never' }).click()
  await expect(app.button('Intercept')).toBeVisible()
})

test('edits a response at a breakpoint, and answers or drops a request', async ({ app, box, page }) => {
  const client = await connect(box)
  const popover = page.getByRole('dialog', { name: 'Intercept' })
  await app.button('Intercept').click()
  await popover.getByLabel('Breakpoint filter').fill('tol:echo')
  await page.keyboard.press('Enter')
  await expect(popover.getByRole('alert')).toContainText('tol')
  await popover.getByLabel('Breakpoint filter').fill('tool:echo')
  await popover.getByRole('radio', { name: 'Response' }).click()
  await app.button('Add').click()
  await expect(app.button('Intercepting 1 breakpoint')).toBeVisible()
  await page.keyboard.press('Escape')

  const { answer } = await callUntilHeld(page, client, 'from the server')
  await expect(barOf(page)).toContainText('Paused the response from echo on desk')
  const message = await barOf(page).getByRole('group', { name: 'Response' }).innerText()
  await app.button('Edit…').click()
  await replaceText(page.getByRole('dialog'), message.replace('from the server', 'from a person'))
  await app.button('Forward with this edit').click()
  expect(await answer).toBe('from a person')
  await app.open('edited', 'echo')
  await expect(app.panel).toContainText('from a person')
  await app.showTab('Response')
  await expectDiff(app.panel, 'from the server', 'from a person')

  await app.chooseFromMenu(app.row('edited'), 'Break on this tool')
  await app.button('Intercepting 2 breakpoints').click()
  await app.button('Remove tool:echo').click()
  await expect(popover.getByRole('listitem')).toHaveText(['server:desk tool:echorequest'])
  await page.keyboard.press('Escape')
  let byHand
  await expect(async () => {
    byHand = await callUntilHeld(page, client, 'never sent')
    if ((await barOf(page).innerText()).includes('Paused the request')) return
    await app.button('Forward').click()
    await expect(barOf(page)).toBeHidden()
    throw new Error('The proxy still has the breakpoint on the response.')
  }).toPass()
  await app.button('Answer…').click()
  await replaceText(page.getByRole('dialog'), '{"content": [{"type": "text", "text": "by hand"}]}')
  await app.button('Send the answer').click()
  expect(await byHand.answer).toBe('by hand')

  const dropped = answerTo(client, 'echo', { text: 'lost' })
  await app.button('Drop').click()
  expect(await dropped).toMatch(/^failed: .*dropped the request/)
})
