import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture } from '../support/sandbox.ts'
import { expectDiff } from './holding.ts'
import { expect, test } from './window.ts'

const ACCOUNT = '9223372036854775805'
const KEY = 'hunter2-hunter2'

/** `callsOf` gives the lines of a tool's calls that have reached any copy of the server. */
async function shop(box) {
  const log = join(box.folder, 'received.log')
  const peer = box.start(['--name', 'shop', '--', ...fixture('shop-server.js'), log])
  await peer.initialize()
  await peer.request('tools/list')
  const params = `{"name":"order","arguments":{"account":${ACCOUNT},"count":2,"api_key":"${KEY}"}}`
  peer.send(`{"jsonrpc":"2.0","id":"first","method":"tools/call","params":${params}}`)
  await peer.call('status')
  await peer.call('stock')
  return {
    peer,
    callsOf: (tool) =>
      readFileSync(log, 'utf8')
        .split('\n')
        .filter((line) => line.includes(`"${tool}"`)),
  }
}

const agree = (page) => page.getByRole('alertdialog').getByRole('button', { name: 'Send' }).click()

test('a call is edited, sent into the live session and compared; a new one is cancelled', async ({
  app,
  box,
  page,
}) => {
  const { peer, callsOf } = await shop(box)
  const seenByClient = peer.lines.length
  await app.open('order')
  await page.keyboard.press('e')
  const editor = page.getByRole('region', { name: 'Arguments' })
  const result = page.getByRole('region', { name: 'Result' })
  await expect(editor.getByRole('textbox').first()).toBeFocused()
  await expect(editor.getByRole('textbox', { name: 'api_key' })).toHaveValue('••••••••')
  await editor.getByRole('textbox', { name: 'count', exact: true }).fill('0')
  await editor.getByRole('combobox', { name: 'size' }).selectOption('large')
  await editor.getByRole('radio', { name: 'JSON' }).click()
  await expect(editor.locator('.view-lines')).toContainText(`"account": ${ACCOUNT}`)
  await expect(editor).toContainText('count: Should be at least 1.')

  await page.getByRole('radio', { name: 'Live session' }).focus()
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(page.getByRole('alertdialog').getByRole('listitem')).toHaveText('order')
  await page.keyboard.press('Enter')
  await expect(page.getByRole('alertdialog')).toBeHidden()
  await app.button('Send').click()
  await agree(page)
  await expect(result.getByRole('list', { name: 'Changed paths' })).toContainText(/text\.ordered2 → 0/)
  await expectDiff(result, '"ordered": 2', '"ordered": 0')
  expect(callsOf('order')).toHaveLength(2)
  expect(callsOf('order')[1].replaceAll(/\s/g, '')).toContain(
    `{"account":${ACCOUNT},"count":0,"api_key":"${KEY}","size":"large"}`,
  )
  expect(peer.lines).toHaveLength(seenByClient)

  await app.button('Servers').click()
  await page.getByRole('row', { name: /^wait/ }).click()
  await app.button('Call it…').click()
  await app.button('Send').click()
  await expect.poll(() => callsOf('wait')).toHaveLength(1)
  await app.button('Cancel the call').click()
  await expect(result.getByRole('status').first()).toHaveText('cancelled')
})

test('a session is stepped through, left, played to its end, and a change ignored', async ({
  app,
  box,
  page,
}) => {
  const { peer, callsOf } = await shop(box)
  await peer.end()
  await app.chooseFromMenu(app.session('shop'), 'Replay the session')
  const rows = page.getByRole('grid', { name: 'Calls to replay' }).getByRole('rowgroup').getByRole('row')
  const totals = page.getByRole('status', { name: 'Totals' })
  await expect(page.getByRole('radio', { name: 'Live session' })).toBeDisabled()
  await expect(totals).toHaveText('5 calls to send')
  await page.getByRole('checkbox', { name: 'Send call 2' }).uncheck()

  await app.button('Step').click()
  await agree(page)
  await expect(rows).toHaveText([/initialize.*same/, /order.*waiting/, /status.*waiting/, /stock.*waiting/])
  expect(callsOf('order')).toHaveLength(1)
  await app.button('Traffic').click()
  await app.button('Replays').click()
  await page.keyboard.press('.')
  await expect(totals).toHaveText('Paused: 2 of 42 same')
  expect(callsOf('order')).toHaveLength(2)

  await app.button('Play').click()
  await expect(totals).toHaveText('Done: 4 of 43 same1 changed')
  await page.getByRole('button', { name: /^Ignore .*pid$/ }).click()
  await expect(totals).toHaveText('Done: 4 of 44 same')

  await app.button('Traffic').click()
  await expect(app.sessions).toHaveText(/test-client.*shop.*Replays.*shop/)
  await app.sessions.getByRole('img', { name: 'Replay' }).click()
  await app.overview.getByRole('button', { name: /^shop, / }).click()
  await expect(app.session('shop').first()).toHaveAttribute('aria-selected', 'true')
})
