import { delimiter, join } from 'node:path'
import { expect, rawServer, test } from './window.ts'

test('renames, pins and deletes sessions', async ({ app, box, page }) => {
  for (const name of ['alpha', 'beta']) await (await rawServer(box, name)).end()
  await expect(app.session('exit 0')).toHaveCount(2)

  await app.chooseFromMenu(app.session('alpha'), 'Rename')
  await expect(page.getByRole('textbox', { name: 'Session name' })).toBeFocused()
  await page.keyboard.type('first try')
  await page.keyboard.press('Enter')
  await expect(app.row('first try')).toBeVisible()
  await app.chooseFromMenu(app.session('first try'), 'Pin')
  await expect(app.sessions).toHaveText(/Pinned.*first try.*test-client.*beta/)

  await app.session('beta').click()
  await app.overview.getByRole('button', { name: 'More' }).click()
  await page.getByRole('menuitem', { name: 'Delete' }).click()
  await app.button('Cancel').click()
  await app.chooseFromMenu(app.session('beta'), 'Delete')
  await page.getByRole('alertdialog').getByRole('button', { name: 'Delete' }).click()
  await expect(app.rows).toHaveText([/first try/])

  await page.reload()
  await expect(app.sessions.getByRole('option')).toHaveText([/All traffic/, /first try/])
  await expect(app.sessions).toContainText('Pinned')
})

test('shows the command and the PATH of a server that did not start', async ({ app, box }) => {
  const folders = [join(box.folder, 'one'), join(box.folder, 'two')]
  await box
    .start(['--name', 'db', '--', 'no-such-server', '--port', '5'], {
      env: { PATH: folders.join(delimiter) },
    })
    .end()
  await app.session('did not start').click()
  await expect(app.overview).toContainText('no-such-server --port 5')
  for (const text of ['no-such-server', ...folders]) await expect(app.sessionProblems).toContainText(text)
})

test('keeps a live log of stderr and stray stdout, a page at a time', async ({ app, box }) => {
  const server = await rawServer(box)
  await app.session('raw').click()
  const log = app.overview.getByRole('log')
  await expect(log).toContainText('notifications/initialized')

  await server.call('print', { stdout: 'warming up\n' })
  await expect(log).toContainText(/stray stdout\s*warming up/)
  await expect(app.session('raw').getByRole('img', { name: /\d problem/ })).toBeVisible()

  await server.call('print', { stderr: Array.from({ length: 400 }, (_, line) => `line ${line}\n`).join('') })
  await expect(log.getByText('line 399')).toBeInViewport()
  await app.button('Earlier lines').click()
  await expect(log).toContainText('warming up')

  server.send({ id: 'last', method: 'tools/call', params: { name: 'exit', arguments: { code: 3 } } })
  await expect(app.sessionProblems).toContainText('server-exited')
})

test('fits a 300-character name into a window 900 pixels wide', async ({ app, box, page }) => {
  await page.setViewportSize({ width: 900, height: 600 })
  const name = 'n'.repeat(300)
  await (await rawServer(box, 's'.repeat(300))).call(name)
  await app.open(name)
  for (const control of ['Follow', 'Close the call'])
    await expect(app.button(control)).toBeInViewport({ ratio: 1 })
  expect(await app.table.evaluate((table) => table.scrollWidth - table.clientWidth)).toBe(0)
})

test('restarts a server under its client', async ({ app, box, page }) => {
  const peer = await rawServer(box)
  const open = peer.call('hang')
  await app.session('raw').click()
  await expect(app.row('hang')).toBeVisible()
  await app.overview.getByRole('button', { name: 'Restart the server' }).click()
  await expect(page.getByText('Restarted the server. 1 open call failed.')).toBeVisible()
  expect((await open).error.message).toContain('restarted')
  expect((await peer.call('echo', { text: 'again' })).result.content[0].text).toBe('again')
})
