import { official } from '../support/sandbox.ts'
import { record } from '../support/recording.ts'
import { legacyClient } from '../support/sdk.ts'
import { expect, test } from './window.ts'

const middleOf = ({ x, y, width, height }) => [x + width / 2, y + height / 2]

test('zooms into a time, and follows a nested request through the waterfall and the log', async ({
  app,
  box,
  page,
}) => {
  const client = await legacyClient(box, box.wrapped(official('everything'), '--name', 'everything'))
  await client.callTool({ name: 'trigger-sampling-request', arguments: { prompt: 'a haiku' } })
  const long = { name: 'trigger-long-running-operation', arguments: { duration: 0.3, steps: 3 } }
  await client.callTool(long, undefined, { onprogress: () => {} })
  const { say, recorder } = record(box, 'files')
  say('client', { id: 1, method: 'tools/call', params: { name: 'read_file' } })
  recorder.chunk('stderr', Buffer.from('opening it\n'))
  say('server', { id: 1, result: {} })
  recorder.event({ type: 'intervention', id: '1', kind: 'held', isAnswered: true, note: 'Paused.' })
  await expect(app.row('read_file').getByTitle('Waiting for a person')).toBeVisible()
  await app.expectCalls(5)
  await expect(app.row('long-running').getByTitle(/^Progress at/)).toHaveCount(3)

  const related = app.call.getByRole('navigation', { name: 'Related calls' })
  await app.open('sampling/createMessage')
  await related.getByRole('button', { name: 'trigger-sampling-request' }).click()
  await expect(app.selectedRow).toContainText('trigger-sampling-request')
  await expect(related.getByRole('button')).toHaveText('sampling/createMessage')

  await app.open('read_file')
  await page.keyboard.press('l')
  const log = page.getByRole('log', { name: 'Log lines' })
  await expect(log).toContainText('everything stderr')
  await expect(log.locator('[data-marked]')).toHaveText(/files stderr.*opening it/)
  await app.button('Hide the log').click()

  await page.keyboard.press('w')
  await app.open('long-running', 'trigger-long-running-operation')
  const bar = app.row('long-running').locator('.span')
  const fitted = await bar.boundingBox()
  await page.keyboard.press('-')
  await expect.poll(async () => (await bar.boundingBox()).width).toBeLessThan(fitted.width * 0.6)
  const small = await bar.boundingBox()
  await page.mouse.move(...middleOf(small))
  await page.keyboard.down('Control')
  await page.mouse.wheel(0, -100)
  await page.keyboard.up('Control')
  await expect.poll(async () => (await bar.boundingBox()).width).toBeGreaterThan(small.width * 1.3)
  await app.button('Fit the waterfall to the rows').click()
  await expect(app.button('Fit the waterfall to the rows')).toBeHidden()

  const strip = page.getByRole('slider', { name: 'Activity over time' })
  await expect(strip).toHaveAttribute('aria-valuetext', /^5 calls/)
  const { x, y, width } = await strip.boundingBox()
  await page.mouse.move(x + width - 10, y + 10)
  await page.mouse.down()
  await page.mouse.move(x + width + 5, y + 10)
  await page.mouse.up()
  await expect(app.row('initialize')).toBeHidden()
  await expect(app.rows.last()).toContainText('read_file')
  await app.button('Zoom out').click()
  await app.expectCalls(5)
  await expect(strip).toHaveAttribute('aria-valuetext', /^5 calls/)
  for (const key of ['a', 'Home', 'Enter']) await page.keyboard.press(key)
  await expect(app.row('read_file')).toBeHidden()
  await expect(app.rows.first()).toContainText('initialize')
})

test('walks through a long session as a sequence, and follows it', async ({ app, box, page }) => {
  const { call, recorder } = record(box, 'files')
  for (let number = 1; number <= 1000; number++) call(`tool_${number}`)
  await app.expectCalls(1000)
  await app.button('Sequence').click()
  await page.getByRole('button', { name: /^files \d/ }).click()
  const sequence = page.getByRole('grid', { name: 'Sequence' })
  const steps = sequence.getByRole('rowgroup').getByRole('row')
  await expect(steps.last()).toContainText('From the server to the client: ok tool_1000')
  recorder.chunk('stderr', Buffer.from('still here\n'))
  await expect(steps.last()).toContainText('stderr still here')
  expect(await steps.count()).toBeLessThan(50)

  await sequence.focus()
  await page.keyboard.press('Home')
  await expect(app.call.getByRole('heading', { level: 2 }).first()).toHaveText('tool_1')
  for (const key of ['ArrowDown', 'ArrowDown']) await page.keyboard.press(key)
  await expect(sequence.getByRole('row', { selected: true })).toContainText('tools/call tool_2')
  call('later')
  await expect(sequence).toHaveAttribute('aria-rowcount', '2004')
  await expect(steps.first()).toContainText('tool_1')
  await page.keyboard.press('v')
  await expect(app.selectedRow).toContainText('tool_2')
})
