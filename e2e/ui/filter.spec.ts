import { expect, rawServer, test } from './window.ts'

test('completes a filter, underlines a mistake, and saves it under a name', async ({ app, box, page }) => {
  const server = await rawServer(box, 'my files')
  await server.call('write_file', { path: '/etc/hosts' })
  await server.call('fail')
  await app.expectCalls(3)
  const suggestions = page.getByRole('listbox', { name: 'Suggestions' }).getByRole('option')
  const take = async (typed, offered) => {
    await page.keyboard.type(typed)
    await expect(suggestions.first()).toContainText(offered)
    await page.keyboard.press('Tab')
  }

  await page.keyboard.press('/')
  await take('ser', 'server:')
  await take('', 'server:"my files"')
  await take('args.p', 'args.path:')
  await take('/e', '/etc/hosts')
  await expect(app.filter).toHaveValue('server:"my files" args.path:/etc/hosts ')
  await expect(app.rows).toHaveText([/write_file/])

  await page.keyboard.type('colour:red')
  await expect(page.getByRole('search').locator('mark')).toHaveText('colour:red')
  await page.keyboard.press('Escape')
  await page.keyboard.type('write')
  await expect(suggestions).toHaveText([/tool:write_file/])
  await page.keyboard.press('Enter')
  await expect(app.table).toBeFocused()
  await expect(app.filter).toHaveValue('write')

  await app.filter.fill('status:e')
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key)
  await expect(app.rows).toHaveText([/It failed/])
  await app.button('Saved filters').click()
  await page.getByRole('textbox', { name: 'Name this filter' }).fill('broken')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('dialog')).toBeHidden()

  await page.reload()
  await app.button('Saved filters').click()
  await app.button('Rename broken').click()
  await page.keyboard.type('failures\n')
  await expect(app.button('Rename failures')).toBeVisible()
  await page.keyboard.press('Escape')
  await app.button('Settings').click()
  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('dialog').getByRole('option', { name: 'failures' }).click()
  await expect(app.rows).toHaveText([/It failed/])
  expect(await box.json('calls', '--saved', 'failures')).toMatchObject([{ name: 'fail' }])

  await app.button('Saved filters').click()
  await app.button('Delete failures').click()
  await expect(app.button('Delete failures')).toBeHidden()
  await app.button('Undo deleting failures').click()
  await expect(page.getByRole('dialog').getByRole('listitem')).toHaveText([/^failures status:error/])
})

test('stars calls, and keeps a note that is left half typed', async ({ app, box, page }) => {
  const server = await rawServer(box)
  for (const name of ['first', 'second', 'third']) await server.call(name)
  await app.row('third').hover()
  await app.row('third').getByRole('button', { name: 'Star' }).click()
  await app.open('first')
  await page.keyboard.press('s')
  await expect(app.call.getByRole('button', { name: 'Unstar' })).toBeVisible()

  await page.keyboard.press('n')
  await page.keyboard.type('slow since Friday')
  await app.open('second')
  await expect(app.call.getByRole('textbox', { name: 'Note' })).toBeHidden()
  await expect(app.row('first')).toContainText('slow since Friday')
  await app.chooseFromMenu(app.row('first'), 'Edit the note')
  await expect(app.call.getByRole('textbox', { name: 'Note' })).toBeFocused()
  await page.keyboard.type(', again\n')
  await expect(app.table).toBeFocused()

  await app.filter.fill('note:again')
  await expect(app.rows).toHaveText([/first/])
  expect(await box.json('calls', '--filter', 'is:starred')).toMatchObject([
    { name: 'first', starred: true, note: 'slow since Friday, again' },
    { name: 'third', starred: true, note: null },
  ])
})
