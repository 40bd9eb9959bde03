import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { _electron } from '@playwright/test'
import { electronBinary, hasDisplay } from '../../scripts/electron-binary.js'
import { fixture, ROOT } from '../support/sandbox.ts'
import { expect, rawServer, test } from './window.ts'

test('the desktop app is sandboxed, has menus, and stays for its routes until it is quit', async ({
  box,
}) => {
  test.skip(!electronBinary(), "Electron's binary is missing: `npx install-electron` downloads it.")
  test.skip(!hasDisplay(), 'There is no display: run under `xvfb-run`.')
  const args = [ROOT, `--user-data-dir=${box.folder}/profile`]
  const { env } = box
  const app = await _electron.launch({ executablePath: electronBinary(), args, env })
  box.defer(() => app.close())
  const page = await app.firstWindow()
  const peer = await rawServer(box)
  await peer.call('echo', { text: 'seen on the desktop' })

  await page.getByRole('row', { name: /seen on the desktop/ }).click()
  await expect(page.getByRole('tabpanel')).toContainText('seen on the desktop')
  const globals = await page.evaluate(() => [typeof require, typeof process, Object.keys(window.sluice)])
  expect(globals).toEqual(['undefined', 'undefined', ['send', 'listen']])
  expect(await page.evaluate(() => Notification.requestPermission())).toBe('denied')
  expect(await page.evaluate(() => window.open('about:blank'))).toBeNull()

  await app.evaluate(({ Menu }) => {
    const items = Menu.getApplicationMenu().items.flatMap(({ submenu }) => submenu.items)
    items.find(({ label }) => label === 'Settings').click({})
  })
  await expect(page.getByRole('radiogroup', { name: 'Start at login' })).toBeVisible()

  const route = { name: 'kept', server: { kind: 'command', command: fixture('raw-server.js') } }
  const url = await page.evaluate(
    (input) =>
      new Promise((resolve) => {
        window.sluice.listen(({ id, output }) => id === -1 && resolve(output.url))
        window.sluice.send({ id: -1, method: 'routes.save', input })
      }),
    { route },
  )
  const closed = page.waitForEvent('close')
  await app.evaluate(({ BrowserWindow, dialog }) => {
    dialog.showMessageBox = async () => ({ response: 0 })
    BrowserWindow.getAllWindows()[0].close()
  })
  await closed
  expect((await fetch(url, { method: 'PUT' })).status).toBe(405)

  const reopened = app.waitForEvent('window')
  const second = box.spawn([electronBinary(), ...args, '--no-sandbox'], { env })
  expect(await second.end()).toBe(0)
  await expect((await reopened).getByRole('row', { name: /seen on the desktop/ })).toBeVisible()
  await app.close()
  expect(readFileSync(join(box.home, 'logs/sluice.log'), 'utf8')).toMatch(/Stopped\.\n$/)
})

test("a browser's settings lack the desktop's, and redaction reaches the next session", async ({
  app,
  box,
  page,
}) => {
  await page.keyboard.press('ControlOrMeta+,')
  await expect(page.getByText(join(box.home, 'logs', 'sluice.log'))).toBeVisible()
  await expect(page.getByText(/Start at login|Command-line tool/)).toHaveCount(0)
  const on = page.getByRole('switch', { name: 'Redact secrets' })
  await on.click()
  await expect(on).toBeChecked()
  await app.button('Disconnect everything').click()
  await expect(page.getByRole('dialog')).toContainText(/nothing/i)
  await page.keyboard.press('Escape')

  const peer = await rawServer(box)
  await peer.call('echo', { text: 'password=planted-value' })
  expect(peer.stdout.toString()).toContain('planted-value')
  await app.button('Traffic').click()
  await expect(app.row('echo')).toContainText('password=[REDACTED]')
})
