import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { outgoingMockText } from '../../src/main/outgoing/mocks/file.ts'
import { rememberMock } from '../../src/main/outgoing/mocks/folder.ts'
import { connectApi } from '../support/api.ts'
import { startOrdersApi, startOrdersDatabase } from '../support/orders.ts'
import { freePort } from '../support/ports.ts'
import { hasPostgres } from '../support/postgres.ts'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { auditor } from './auditor.ts'
import { expect, test } from './window.ts'

async function ordersServer(box, env, ...flags) {
  const wrapped = box.wrapped(fixture('orders-server.js'), '--name', 'orders', ...flags)
  const client = await legacyClient(box, { ...wrapped, env: { ...wrapped.env, ...env } })
  return (name, given) => client.callTool({ name, arguments: given })
}

test("shows a tool's HTTPS request and SQL query under its call", async ({ app, box, page }) => {
  test.skip(!hasPostgres, 'PostgreSQL is not installed')
  const { faults, audit } = auditor(page)
  const [api, postgres, port] = await Promise.all([startOrdersApi(box), startOrdersDatabase(box), freePort()])
  const env = { ...api.env, DATABASE_URL: postgres.url(port) }
  const call = await ordersServer(box, env, '--outgoing', '--tcp', postgres.tcp(port))
  await call('find_orders', { email: 'ada@example.com' })

  const nested = app.rows.filter({
    has: page.getByRole('img', { name: 'An outgoing call of the server, during a call' }),
  })
  await expect(nested).toHaveText([/http.*GET 127.*\/customers.*ok/, /postgres.*SELECT id, item.*ok/])
  await expect(nested.locator('.span-within')).toHaveCount(2)
  await app.session('orders').click()
  await expect(page.getByRole('main')).toContainText('2 calls, 2 outgoing')
  await app.open('find_orders')
  await app.panel.getByRole('list', { name: 'Outgoing calls' }).getByRole('button', { name: 'GET' }).click()
  const [request, response] = ['Request', 'Response'].map((name) => app.panel.getByRole('region', { name }))
  await expect(request).toContainText(`GET ${api.env.API_URL}/customers?email=`)
  await expect(request).toContainText('authorization [REDACTED]')
  await expect(response).toContainText(/200 OK.*Ada <b>Lovelace<\/b>.*api_key •.*application\/json/)
  await response.getByRole('button', { name: 'Masked secret' }).click()
  await expect(response).toContainText('k-7Hq2LmZx91')
  await expect(app.call.getByRole('button', { name: /replay|Answer this/i })).toHaveCount(0)

  await nested.last().click()
  await expect(request).toContainText(/WHERE customer = \$1.*\$1 ada/s)
  await expect(response.getByRole('row')).toHaveText([
    /^id.*item.*total.*shipped_on/,
    '1041Desk lamp49.902026-11-03',
    '1057Oak shelf129.00NULL',
  ])
  await expect(app.call.getByRole('navigation')).toContainText('Made duringfind_orders')
  await audit('An outgoing call')
  expect(faults).toEqual([])

  await app.button('Outgoing').click()
  await expect(app.rows).toHaveText([/initialize/, /find_orders/])
  await app.button('Outgoing').click()
  await expect(nested).toHaveCount(2)
})

test('the switch records from the next start, and overlapping calls are uncertain parents', async ({
  app,
  box,
  page,
}) => {
  const { faults, audit } = auditor(page)
  const [api, port] = await Promise.all([startOrdersApi(box), freePort()])
  const call = await ordersServer(box, api.env)
  await call('track', { parcel: 'unseen' })
  await app.chooseFromMenu(app.session('orders'), 'Outgoing calls…')
  const dialog = page.getByRole('dialog')
  await expect(dialog).toContainText('calls are not being recorded')
  await dialog.getByRole('switch').click()
  await expect(dialog).toContainText('takes effect when the server next starts')
  for (const [spec, outcome] of [
    ['mongo:1:127.0.0.1:2', /must be one of redis, postgres, mysql/],
    [`redis:${port}:127.0.0.1:${await freePort()}`, /leads to Redis/],
  ]) {
    await dialog.getByRole('textbox').fill(spec)
    await page.keyboard.press('Enter')
    await expect(dialog).toContainText(outcome)
  }
  await audit('The switch', '[role=dialog]')
  expect(faults).toEqual([])
  await dialog.getByRole('button', { name: 'Restart the server' }).click()
  await expect(dialog).toContainText('calls are being recorded')
  await app.button('Close').click()

  const slow = call('track', { parcel: 'slow' })
  const [waiting] = await once(api.events, 'slow')
  await call('track', { parcel: 'lost' })
  await expect(app.row('/parcels/')).toHaveText([/slow\s*pending/, /lost.*HTTP 404.*parent uncertain.*error/])
  waiting.end()
  await slow
  await app.row('/parcels/lost').click()
  await expect(app.call.getByRole('navigation')).toContainText('The parent is uncertain')
  await expect(app.panel).toContainText(/404 Not Found.*No such parcel/)
})

const CALLS = [
  {
    protocol: 'grpc',
    target: 'stock.test:443',
    request: {
      method: 'POST',
      url: 'https://stock.test/shop.Stock/Count',
      messages: [{ base64: 'CgNvYWsQBw==' }],
    },
    response: { status: 200, trailers: { 'grpc-status': '5', 'grpc-message': 'no%20oak' } },
  },
  {
    protocol: 'mysql',
    target: 'db.test:3306',
    request: { sql: 'SELECT password, photo FROM users' },
    response: {
      results: [
        {
          columns: [{ name: 'password' }, { name: 'photo' }],
          rows: [['hunter2-x', { base64: '/wA=' }]],
          cutFromRows: 9,
        },
      ],
    },
  },
  {
    protocol: 'redis',
    target: 'cache.test:6379',
    request: { command: ['LRANGE', 'to do', '0', '-1'] },
    response: { reply: ['milk'] },
  },
  {
    protocol: 'redis',
    target: 'cache.test:6379',
    request: {
      command: ['EXEC'],
      queued: [
        ['SET', 'a', '5'],
        ['LPUSH', 'a', 'x'],
        ['DECR', 'a'],
      ],
    },
    response: { reply: [{ status: 'OK' }, { error: 'WRONGTYPE' }, 4] },
  },
  {
    protocol: 'postgres',
    target: 'db.test:5432',
    request: { sql: 'COPY notes FROM STDIN; SELECT nme FROM users' },
    response: {
      results: [{ tag: 'COPY 2', copy: { direction: 'in', width: 1 } }],
      error: { code: '42703', message: 'No column nme', hint: 'Try name.', routine: 'errorMissingColumn' },
      notices: [
        { code: '00000', message: 'Low' },
        { code: '01000', severity: 'WARNING', message: 'Lower' },
      ],
    },
  },
  {
    protocol: 'http',
    target: 'files.test:80',
    // More than a browser may send in one request.
    request: { method: 'PUT', url: 'http://files.test/big', body: 'x'.repeat(1_100_000) },
    failure: 'The connection was reset.',
  },
]

test('the Mocks screen shows, edits and deletes mocks of outgoing calls', async ({ app, box, page }) => {
  const { faults, audit } = auditor(page)
  await app.button('Mocks').click()
  const command = page.getByRole('group', { name: 'Command' })
  await app.button("Mock a program's outgoing calls…").click()
  await expect(command).toContainText('mock record -- ')
  await app.button('Close').click()

  const [small, large, unlisted] = ['a/shop', 'b/shop', 'unlisted'].map((name) =>
    join(box.folder, `${name}.yaml`),
  )
  for (const file of [small, large]) mkdirSync(dirname(file))
  writeFileSync(large, outgoingMockText({ services: [], calls: CALLS.slice(-1) }))
  for (const file of [small, unlisted])
    writeFileSync(file, outgoingMockText({ services: [], calls: CALLS.slice(0, -1) }))
  for (const file of [small, large]) rememberMock(box.home, file)
  const entries = page.getByRole('listbox', { name: 'Entries' }).getByRole('option')
  const entry = page.getByRole('region', { name: 'Entry' })
  await expect(page.getByRole('listbox', { name: 'Mocks' }).getByRole('option')).toHaveText([
    /shop\s*a$/,
    /shop\s*b$/,
  ])
  await expect(command).toContainText(/mock test .*a.shop\.yaml/)
  await expect(entry).toContainText(/1: "oak"\s+2: 7.*5 NOT_FOUND\s*no oak.*grpc-status 5/s)
  await entries.nth(1).click()
  await expect(entry).toContainText(/1 of 9 rows were kept.*•0xff00/)
  await audit('A mock')
  expect(faults).toEqual([])
  await entries.nth(3).click()
  await expect(entry).toContainText(/3 · 1 failed.*SET OK\s*LPUSH WRONGTYPE\s*DECR 4/)
  await entries.nth(4).click()
  await expect(entry.locator('.banner')).toHaveText([
    'Error 42703No column nmeHint: Try name.',
    'NoticeLow',
    'Warning 01000Lower',
  ])
  await expect(entry).toContainText('COPY 2 · the data that was sent is not kept')
  await entries.nth(2).click()
  await expect(entry).toContainText(/LRANGE "to do" 0 -1.*milk/)

  await entry.getByRole('button', { name: 'Edit line' }).click()
  await expect(page.getByRole('textbox', { name: 'Mock' })).toBeFocused()
  await page.keyboard.press('End')
  await page.keyboard.insertText('x')
  const line = readFileSync(small, 'utf8').split('\n').indexOf('  - protocol: redis') + 1
  await expect(page.getByRole('list', { name: 'Problems' })).toContainText(
    new RegExp(`protocol.*line ${line}$`),
  )
  await page.keyboard.press('Backspace')
  await page.keyboard.insertText(' # mine')
  await page.keyboard.press('ControlOrMeta+S')
  await expect.poll(() => readFileSync(small, 'utf8')).toContain('redis # mine')

  await page.getByRole('radio', { name: 'Entries' }).click()
  await app.button('Delete the mock').click()
  await app.button('Delete').click()
  await expect(entry).toContainText(/cut short.*No response came/)
  const { call } = await connectApi(box, app.service.url)
  for (const method of ['read', 'check', 'call', 'save', 'delete'])
    await expect(
      call(`mocks.${method}`, {
        file: unlisted,
        text: method === 'save' ? '' : undefined,
        stamp: '',
        index: 0,
        reveal: false,
      }),
    ).rejects.toThrow('is not among the mocks')
  expect([small, unlisted].map((file) => existsSync(file))).toEqual([false, true])
})
