import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { startAuthServer } from '../support/auth-server.ts'
import { behave, mockUpstream, sseEvent } from '../support/mock-upstream.ts'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { expect, test } from './window.ts'

const cardOf = (page, name) => page.getByRole('listitem', { name })

async function fill(page, fields) {
  for (const [label, value] of Object.entries(fields))
    await page.getByRole('dialog').getByLabel(label, { exact: true }).fill(value)
}

async function clientOf(box, card) {
  await expect(card).toContainText('running')
  const url = await card.locator('.route-url').innerText()
  return legacyClient(box, new StreamableHTTPClientTransport(new URL(url)))
}

test('adds a remote route, and shows its HTTP exchanges without the credential', async ({
  app,
  box,
  page,
}) => {
  const upstream = await mockUpstream(box, async (visit) => {
    if (visit.tool === 'broken') return visit.send(502, '<h1>Down</h1>', { 'content-type': 'text/html' })
    if (visit.tool === 'private') return visit.send(401)
    if (visit.tool !== 'search') return behave(visit, 'session-1')
    if (visit.path === '/mcp') return visit.send(307, '', { location: '/moved' })
    await visit.stream(sseEvent({ id: visit.message.id, result: { content: [] } }, 'event-7'))
    return visit.response.end()
  })
  await app.button('Add a remote server').click()
  await app.button('Add a header').click()
  await fill(page, {
    Name: 'team docs',
    URL: upstream.url,
    'Name of header 1': 'Authorization',
    'Value of header 1': 'Bearer hush-hush',
  })
  await expect(page.getByLabel('Value of header 1')).toHaveAttribute('type', 'password')
  await app.button('Add and start').click()

  const card = cardOf(page, 'team docs')
  const client = await clientOf(box, card)
  await client.callTool({ name: 'search' })
  await expect(client.callTool({ name: 'broken' })).rejects.toThrow('502')
  await expect(client.callTool({ name: 'private' })).rejects.toThrow('HTTP')
  expect(upstream.callsOf('search')[0].headers.authorization).toBe('Bearer hush-hush')
  await card.getByText('Client config').click()
  expect(JSON.parse(await card.locator('pre').innerText())).toEqual({
    mcpServers: { 'team docs': { type: 'http', url: await card.locator('.route-url').innerText() } },
  })

  await app.button('Show its calls').click()
  await app.open('search')
  await app.showTab('HTTP')
  await expect(app.panel.getByRole('article')).toHaveText([
    /POST.*\/mcp307 Temporary Redirect/,
    /POST.*\/moved200 OK.*follows the redirect.*first byte.*text\/event-stream.*event-7/,
  ])
  await expect(app.panel).toContainText(/authorization(Bearer )?\[REDACTED\]/)
  await expect(page.locator('body')).not.toContainText('hush-hush')
  await app.open('broken')
  await expect(app.panel).toContainText('502 Bad Gateway')
  await app.showTab('Preview')
  await expect(app.panel).toContainText(/Answered by Sluice.*502/)
  await app.open('private')
  await expect(app.panel.getByRole('alert')).toContainText(/No JSON-RPC answer came.*401/)
  await app.showTab('Raw')
  await expect(app.panel).toContainText(/Note from Sluice.*401/)
  await app.showTab('Timing')
  await expect(app.panel).toContainText(/First byte: HTTP 401.*Ended: .*401/)

  await app.button('Routes').click()
  await app.button('Stop').click()
  await expect(card).toContainText('stopped')
  await app.button('Traffic').click()
  await app.session('team docs').first().click()
  await expect(app.overview).toContainText(`Upstream${upstream.url}`)
  await expect(app.overview).toContainText('closed, after')
  await expect(app.overview.locator('.session-state')).not.toHaveAttribute('data-tone', 'error')
})

test('explains a damaged file, a bad command and a taken port, and deletes a route', async ({
  app,
  box,
  page,
}) => {
  const { port } = await mockUpstream(box)
  mkdirSync(box.home, { recursive: true })
  writeFileSync(join(box.home, 'routes.json'), '{"routes": [')
  await app.button('Routes').click()
  await expect(page.getByRole('alert')).toContainText('routes.json cannot be read')
  writeFileSync(join(box.home, 'routes.json'), '{"routes": []}')
  await app.button('Try again').click()

  await app.button('Add a command').click()
  await fill(page, { Name: 'local', Command: 'node "unclosed', 'Local port': String(port) })
  await app.button('Add and start').click()
  await expect(page.getByRole('alert')).toHaveText('A " is never closed.')
  await fill(page, {
    Command: fixture('raw-server.js', 'C:\\My Files')
      .map((word) => `"${word}"`)
      .join(' '),
  })
  await app.button('Add and start').click()
  const card = cardOf(page, 'local')
  await expect(card.getByRole('alert')).toContainText(`Port ${port} is already in use`)

  await app.button('Edit the route').click()
  await fill(page, { 'Local port': '' })
  await app.button('Save and start').click()
  const { content } = await (await clientOf(box, card)).callTool({ name: 'surroundings' })
  expect(JSON.parse(content[0].text).argv).toEqual(['C:\\My Files'])

  await page.keyboard.press('ControlOrMeta+k')
  await page.getByRole('combobox').fill('delete local')
  await expect(page.getByRole('option', { selected: true })).toHaveText('Delete')
  await page.keyboard.press('Enter')
  await page.getByRole('alertdialog').getByRole('button', { name: 'Delete' }).click()
  await expect(page.getByText('No routes yet')).toBeVisible()
})

test('signs in at the address that it shows, and out again', async ({ app, box, page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  const server = await startAuthServer(box, { userAgrees: false })
  await app.button('Add a remote server').click()
  await fill(page, { Name: 'guarded', URL: server.url })
  await app.button('Add and start').click()
  const card = cardOf(page, 'guarded')
  const signIn = async () => {
    await app.button('Sign in').click()
    await expect(card).toContainText('Waiting for you in the browser')
    await app.button('Copy the sign-in address').click()
    const copied = () => page.evaluate(() => navigator.clipboard.readText())
    await expect.poll(copied).toBe(await card.getByText('/authorize?').innerText())
    await fetch(await copied())
  }

  await app.button('Sign in').click()
  const { searchParams } = new URL(await card.getByText('/authorize?').innerText())
  await app.button('Cancel').click()
  await expect(card).toContainText('Not signed in')
  await expect(card.getByRole('alert')).toBeHidden()
  await expect(fetch(searchParams.get('redirect_uri'))).rejects.toThrow('fetch failed')

  await signIn()
  await expect(card.getByRole('alert')).toContainText('access_denied')
  server.settings.userAgrees = true
  await signIn()
  await expect(card).toContainText('Signed in')
  await (await clientOf(box, card)).callTool({ name: 'read' })
  expect(server.grants).toEqual(['authorization_code'])

  await app.button('Show its calls').click()
  await app.session('guarded').last().click()
  await expect(app.overview.getByRole('log')).toContainText('sign-inwaiting for you at')
  await app.button('Sign out').click()
  await expect(app.overview).toContainText('Not signed in')
  await app.button('Routes').click()
  await expect(card).toContainText('Not signed in')
})
