import { readFileSync } from 'node:fs'
import { MASK } from '../../src/shared/secrets.ts'
import { expect, rawServer, test } from './window.ts'

test('masks secrets until asked, for one call at a time', async ({ app, box, page }) => {
  const server = await rawServer(box)
  await server.call('first', { password: 'made-up-one' })
  await server.call('second', { password: 'made-up-two' })
  await app.open('first')
  await expect(app.panel).toContainText(MASK)
  expect(await page.content()).not.toContain('made-up')

  await app.button('Masked secret').click()
  await expect(app.panel).toContainText('made-up-one')
  await expect(app.table).not.toContainText('made-up')

  await app.open('second')
  await app.showTab('Request')
  await app.panel.getByText(MASK).click()
  await expect(app.panel).toContainText('made-up-two')
  await app.button('Mask 1 secret').click()
  await expect(app.panel).toContainText(MASK)

  await app.open('first')
  await expect(app.button('Reveal 1 secret')).toBeVisible()
  await expect(app.panel).toContainText(MASK)
})

test('keeps every digit, and saves the exact bytes', async ({ app, box, page }) => {
  const numbers = '{"big":9223372036854775805,"price":1.10,"huge":1e400}'
  const result = `{"content":[{"type":"text","text":${JSON.stringify(numbers)}}],"structuredContent":${numbers}}`
  const params = `{"name":"raw","arguments":{"n":9223372036854775803,"json":${JSON.stringify(result)}}}`
  const request = `{"jsonrpc":"2.0", "id":9223372036854775801,"method":"tools/call","params":${params}}\r\n`
  const server = await rawServer(box, 'numbers')
  server.write(request)
  await expect(app.row('tools/call')).toContainText(/n: 9223372036854775803.*ok/)

  await app.open('tools/call', 'raw')
  const shown = 'big 9223372036854775805price 1.10huge 1e400'
  await expect(app.panel).toContainText(new RegExp(`Text.*${shown}.*Structured content.*${shown}`))
  await app.showTab('Response')
  await expect(app.panel).toContainText(/"big":\s9223372036854775805/)
  await app.showTab('Timing')
  await expect(app.panel).toContainText('9223372036854775801')

  await app.showTab('Raw')
  await expect(app.panel.getByRole('article').first()).toContainText(`${request.trim()}\\r\\n`)
  const download = page.waitForEvent('download')
  await app.button('Save the exact bytes').first().click()
  expect(readFileSync(await (await download).path(), 'utf8')).toBe(request)
})

test('shows markup and links from a server as text', async ({ app, box, page }) => {
  const markup = '<b>x</b><img src="nothing.png">'
  const content = [
    { type: 'text', text: markup },
    { type: 'text', text: 'turn\u202e' },
    { type: 'resource_link', name: markup, uri: 'made-up://somewhere' },
    { type: 'image', mimeType: 'text/html', data: btoa(markup) },
  ]
  const server = await rawServer(box, markup)
  await server.call(markup, { text: markup })
  await server.call('raw', { json: JSON.stringify({ content }) })
  await expect(app.session(markup)).toBeVisible()
  await expect(app.row('text:').first()).toContainText(markup)

  await app.open('json:', 'raw')
  await expect(app.panel.getByText(markup, { exact: true }).last()).toBeVisible()
  await expect(app.panel).toContainText('made-up://somewhere')
  await expect(app.panel).toContainText('Binary data')
  await expect(page.locator('main').locator('b, img, a, iframe')).toHaveCount(0)
  // A direction mark turns nothing that follows the text.
  await expect(app.panel.getByText('turn\u202e', { exact: true })).toHaveCSS('unicode-bidi', 'isolate')
})

test('opens a huge text, a huge array and deep nesting', async ({ app, box }) => {
  const server = await rawServer(box)
  const items = Array.from({ length: 200_000 }, (_, index) => index)
  await server.call('blob', { bytes: 20_000_000 })
  await server.call('raw', { label: 'wide', json: JSON.stringify({ structuredContent: { items } }) })
  await server.call('raw', { label: 'deep', json: `{"nest":${'['.repeat(5000)}${']'.repeat(5000)}}` })
  await app.expectCalls(4)

  await app.open('blob')
  await expect(app.call).toContainText('The response is 20 MB')
  await app.button('Load all').click()
  await expect(app.panel).toContainText('19,980,000 characters left')
  await app.showTab('Response')
  await expect(app.panel).toContainText('xxxxxxxx')

  await app.showTab('Preview')
  await app.open('wide', 'raw')
  await app.button('Show more (199,900 items left)').last().click()
  await expect(app.button('Show more (199,400 items left)')).toBeVisible()

  await app.open('deep', 'raw')
  await expect(app.panel).toContainText('nest')
  await app.showTab('Response')
  await expect(app.panel).toContainText('"nest"')
})

test('explains errors, oddities and missing answers', async ({ app, box }) => {
  const server = await rawServer(box)
  await server.request('no/such')
  server.send('{"id":"bare","method":"ping"}')
  server.send({ id: 'stuck', method: 'tools/call', params: { name: 'hang' } })
  await app.open('no/such')
  await expect(app.panel.getByRole('alert')).toContainText('Method not found -32601')
  await app.open('ping')
  await expect(app.call).toContainText('jsonrpc-missing')
  await expect(app.call.getByText('lacks "jsonrpc"')).toHaveCount(1)

  await app.open('hang')
  await expect(app.panel).toContainText('Waiting for the answer.')
  const took = app.row('hang').getByRole('gridcell').nth(5)
  await expect(took).not.toHaveText(await took.innerText())
  await server.end()
  await expect(app.row('hang')).toContainText('unanswered')
  await expect(app.panel).toContainText('The session ended before this was answered.')
})
