import { touchSession } from '../../src/main/store/rows.ts'
import { openStore, record } from '../support/recording.ts'
import { expect, rawServer, test } from './window.ts'

const callMany = (server, count, nameOf) =>
  Promise.all(Array.from({ length: count }, (_, index) => server.call(nameOf(index))))

test('filters by words and fields, and keeps its rows through a mistake', async ({ app, box, page }) => {
  const server = await rawServer(box)
  await server.call('echo', { text: 'a needle in here' })
  await server.call('echo', { text: 'only hay' })
  await server.call('fail')
  await app.expectCalls(4)

  await page.keyboard.press('/')
  await page.keyboard.type('needle')
  await expect(app.rows).toHaveText([/needle/])
  await server.call('later', { text: 'another needle' })
  await expect(app.rows).toHaveText([/a needle/, /another needle/])

  await app.filter.fill('needle colour:red')
  await expect(page.getByRole('alert')).toContainText('There is no field "colour"')
  await expect(app.rows).toHaveCount(2)

  await app.filter.fill('status:error OR tool:lat*')
  await expect(app.rows).toHaveText([/It failed/, /later/])
  await app.filter.fill('nowhere')
  await app.button('Show every call').click()
  await app.expectCalls(5)

  await app.chooseFromMenu(app.row('only hay'), 'Filter', 'Show only tool:echo')
  await expect(app.filter).toHaveValue('tool:echo')
  await expect(app.rows).toHaveText([/needle/, /hay/])
})

test('follows new calls until the reader scrolls away', async ({ app, box, page }) => {
  const server = await rawServer(box)
  await callMany(server, 200, (index) => `early-${index}`)
  await expect(app.row('early-199')).toBeInViewport()

  await app.table.evaluate((table) => (table.scrollTop = 1200))
  await expect(app.button('Follow')).toHaveAttribute('aria-pressed', 'false')
  await expect(app.rows.first()).toContainText('early-49')
  await callMany(server, 100, (index) => `late-${index}`)
  await app.expectCalls(301)
  await expect(app.rows.first()).toContainText('early-49')
  expect(await app.table.evaluate((table) => table.scrollTop)).toBe(1200)

  await page.keyboard.press('f')
  await expect(app.row('late-99')).toBeInViewport()
  await server.call('newest')
  await expect(app.row('newest')).toBeInViewport()
})

for (const order of ['Time', 'Name and args']) {
  test(`holds the selected row still while calls arrive above it, sorted by ${order}`, async ({
    app,
    box,
    page,
  }) => {
    const server = await rawServer(box)
    await callMany(server, 200, (index) => `m-${1000 + index}`)
    await app.expectCalls(201)
    await app.sortBy(order)
    await app.expectCalls(201)
    await app.table.focus()
    await page.keyboard.press('Home')
    await expect(app.call.getByRole('heading', { level: 2 })).toBeVisible()
    for (const key of ['PageDown', 'PageDown', 'ArrowUp']) await page.keyboard.press(key)
    const name = /m-\d+/.exec(await app.selectedRow.innerText())[0]
    await expect(app.call.getByRole('heading', { name })).toBeVisible()
    const place = await app.selectedRow.boundingBox()
    const index = Number(await app.selectedRow.getAttribute('aria-rowindex'))

    await callMany(server, 150, (each) => `a-${each}`)
    await expect(app.selectedRow).toHaveAttribute('aria-rowindex', String(index + 150))
    await expect(app.selectedRow).toContainText(name)
    expect(await app.selectedRow.boundingBox()).toEqual(place)
  })
}

test('sorts in the store, resizes columns and moves by keyboard', async ({ app, box, page }) => {
  const server = await rawServer(box)
  await server.call('blob', { bytes: 50_000 })
  await callMany(server, 300, (index) => `small-${index}`)
  await app.expectCalls(302)

  await app.table.focus()
  await page.keyboard.press('Home')
  await expect(app.selectedRow).toContainText('initialize')
  await page.keyboard.press('End')
  await expect(app.selectedRow).toContainText('small-299')
  await page.keyboard.press('ArrowUp')
  await expect(app.call.getByRole('heading', { name: 'small-298' })).toBeVisible()
  await page.keyboard.press('Escape')
  await expect(app.call).toBeHidden()

  await app.sortBy('Size')
  await expect(app.rows.first()).toContainText('blob')

  const header = app.table.getByRole('columnheader', { name: 'Server' })
  const { x, y, width } = await header.boundingBox()
  await page.mouse.move(x + width - 1, y + 10)
  await page.mouse.down()
  await page.mouse.move(x + width + 39, y + 10, { steps: 2 })
  await page.mouse.up()
  await page.reload()
  await expect.poll(async () => (await header.boundingBox()).width).toBeCloseTo(width + 40, 0)
})

test('streams the rows of a slow search, which can be stopped and continued', async ({ app, box, page }) => {
  const { call } = record(box)
  for (let n = 0; n < 12_000; n++) call('add', { n })
  await app.expectCalls(12_000)
  const progress = page.getByRole('progressbar', { name: 'Search' })
  const done = async () => Number(await progress.getAttribute('value'))
  // Each term reads every request, so that this takes many seconds.
  await app.filter.fill(['args.n:*7', ...Array.from({ length: 130 }, (_, n) => `args.${n}:x`)].join(' OR '))
  await expect(page.getByText(/[1-9]\d* calls? so far/)).toBeVisible()
  await app.button('Stop searching').click()
  await expect(app.rows.last()).toContainText('n: 11997')

  const stoppedAt = await done()
  await app.button('Continue searching').click()
  await expect.poll(done).toBeGreaterThan(stoppedAt)

  await app.filter.fill('args.n:11997')
  await app.expectCalls(1)
  await expect(progress).toBeHidden()
})

test('reaches both ends of more rows than its scrollbar has pixels for', async ({ app, box }) => {
  const count = 260_000
  record(box).say('client', { id: 0, method: 'm0' })
  // Recording, indexing and checking this many would take longer than any other test.
  openStore(box).read((db) => {
    db.run(
      `WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < ?)
       INSERT INTO calls (id, session, requester, method, started_at, status, request_bytes, response_bytes,
                          rounds, flags, held_ms, summary)
       SELECT id + n, session, requester, 'm' || n, started_at + n, 'ok', 0, 0, 1, '', 0, '' FROM calls, numbers`,
      count - 1,
    )
    db.run('UPDATE sessions SET calls = ?', count)
    db.run('UPDATE counters SET last_frame = ?', count)
    touchSession(db, 1)
  })
  await app.expectCalls(count)
  expect(await app.table.evaluate((table) => table.scrollHeight)).toBeLessThan(count * 24)

  await app.table.evaluate((table) => (table.scrollTop = 0))
  await expect(app.rows.first()).toContainText('m0')
  // The wheel moves by its own pixels, also when several turns come at once.
  for (const first of [15, 30]) {
    await app.table.evaluate((table) => {
      for (const deltaY of [120, -120, 240, 120])
        table.dispatchEvent(new WheelEvent('wheel', { deltaY, cancelable: true }))
    })
    await expect(app.rows.first()).toHaveAttribute('aria-rowindex', String(first + 2))
  }
  await app.table.evaluate((table) => (table.scrollTop = table.scrollHeight))
  await expect(app.row(`m${count - 1}`)).toBeInViewport({ ratio: 0.9 })
})
