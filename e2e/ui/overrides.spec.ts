import { fixture } from '../support/sandbox.ts'
import { replaceText } from './holding.ts'
import { expect, test } from './window.ts'

const TOKEN = `ghp_${'a1'.repeat(18)}`

test('answers a call with an edited response, until the override is turned off', async ({
  app,
  box,
  page,
}) => {
  const peer = box.start(['--name', 'desk', '--', ...fixture('modern-server.js')])
  await peer.initialize()
  const echo = async () => (await peer.call('echo', { text: TOKEN })).result.content.map(({ text }) => text)
  await echo()
  await app.chooseFromMenu(app.row('echo'), 'Answer this call with…')
  const dialog = page.getByRole('dialog', { name: 'Override echo' })
  await expect(dialog.locator('.view-lines')).toContainText('••••••••')
  await replaceText(
    dialog,
    '{"result":{"content":[\n{"type":"text","text":"••••••••"},\n{"type":"text","text":"added"}]}}',
  )
  await app.button('Turn on').click()
  await expect(page.getByText('1 override is on.')).toBeVisible()
  await expect.poll(echo).toEqual([TOKEN, 'added'])
  await app.open('overridden', 'echo')
  await expect(app.call).toContainText('Answered by the override on server:desk tool:echo.')

  await app.button('Show').click()
  const list = page.getByRole('region', { name: 'Overrides' })
  await expect(list).toContainText('1 hit · one session')
  await expect(list).not.toContainText(TOKEN)
  await list.getByRole('switch').click()
  await expect.poll(echo).toEqual([TOKEN])
  await list.getByRole('button', { name: /^Delete/ }).click()
  await expect(list.getByRole('listitem')).toHaveCount(0)
})
