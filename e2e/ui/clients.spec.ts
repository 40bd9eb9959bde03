import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fixture, official } from '../support/sandbox.ts'
import { legacyClient, modernClient } from '../support/sdk.ts'
import { expect, test } from './window.ts'

test('shows a 1.x client calling the everything and filesystem servers', async ({ app, box }) => {
  const note = join(box.folder, 'note.txt')
  writeFileSync(note, 'milk and ż€𝄞')
  const [everything, files] = await Promise.all([
    legacyClient(box, box.wrapped(official('everything'), '--name', 'everything')),
    legacyClient(box, box.wrapped(official('filesystem', box.folder), '--name', 'files')),
  ])
  await app.expectCalls(2)
  await expect(app.sessions).toContainText('legacy-client')

  await everything.listTools()
  await everything.callTool({ name: 'get-sum', arguments: { a: 2, b: 40 } })
  await expect(app.row('get-sum')).toContainText(/everything.*a: 2, b: 40.*ok/)
  await everything.callTool({ name: 'trigger-sampling-request', arguments: { prompt: 'a haiku' } })
  await everything.callTool({ name: 'get-resource-links', arguments: { count: 1 } })
  await files.callTool({ name: 'read_text_file', arguments: { path: note } })
  await app.expectCalls(8)

  await app.open('read_text_file')
  await expect(app.panel).toContainText('milk and ż€𝄞')
  await app.open('tools/list')
  await expect(app.panel.getByRole('button', { name: /get-sum \(a, b\)/ })).toBeVisible()
  await app.open('get-resource-links')
  await expect(app.panel).toContainText('demo://resource/')

  await expect(
    app.row('sampling/createMessage').getByRole('img', { name: 'Asked by the server' }),
  ).toBeVisible()
  await app.open('sampling/createMessage')
  await expect(app.panel).toContainText(/a haiku.*Answered by the client.*a sampled answer/)

  await app.session('files').click()
  await app.expectCalls(2)
  await expect(app.overview).toContainText('server-filesystem')
  await expect(app.overview.getByRole('log')).toContainText('running on stdio')
})

test('shows a 2026-07-28 call that takes two rounds as one', async ({ app, box }) => {
  const client = await modernClient(box, box.wrapped(fixture('modern-server.js'), '--name', 'modern'))
  await client.callTool({ name: 'count', arguments: { to: 3 } }, { onprogress: () => {} })
  await client.callTool({ name: 'deploy', arguments: { to: 'staging' } })
  await expect(app.row('deploy')).toContainText(/2 rounds.*ok/)

  await app.open('deploy')
  await expect(app.panel).toContainText(/Round 1.*Sure\?.*Round 2.*accept.*deployed to staging/)
  await app.showTab('Response')
  await expect(app.panel).toContainText('deployed')
  await app.panel.getByRole('radio', { name: 'Round 1' }).click()
  await expect(app.panel).toContainText('input_required')
  await app.showTab('Timing')
  await expect(app.panel.getByRole('listitem')).toContainText(['Round 1', "client's input", 'Round 2'])

  await app.open('count')
  await expect(app.panel.getByRole('listitem')).toContainText(['server', '1 of 3', '2 of 3', '3 of 3'])
  await app.chooseFromMenu(app.row('count'), 'Open the session')
  await expect(app.overview).toContainText('2026-07-28 over stdio')
})

test('runs the demo from the empty screen', async ({ app, page }) => {
  await expect(page.getByRole('heading', { name: "No client's config was found" })).toBeVisible()
  await app.button('Start the demo').click()
  await expect(app.row('1990')).toContainText(/ok[\d.]+ s/)
  await expect(app.row('1950')).toContainText('cancelled')
  await app.button('Follow').click()

  await app.open('Atlantis', 'get_forecast')
  await expect(app.panel.getByRole('alert')).toHaveText('The tool reported an error.')
  await app.showTab('Logs')
  await expect(app.panel.getByRole('log')).toContainText('no match for "Atlantis"')

  await app.showTab('Preview')
  await app.open('radar_image')
  const image = app.panel.getByRole('img', { name: 'image/png' })
  await expect.poll(() => image.evaluate((element) => element.naturalWidth)).toBeGreaterThan(100)
})
