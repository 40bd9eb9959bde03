import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { AxeBuilder } from '@axe-core/playwright'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { listen } from '../../src/main/system/addresses.ts'
import { startAuthServer } from '../support/auth-server.ts'
import { fixture, official, script } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { answerTo, askingFor, barOf, replaceText, writePolicy } from './holding.ts'
import { expect, test } from './window.ts'

const entryOf = ([command, ...args]) => ({ command, args })
const clientAt = (box, url) => legacyClient(box, new StreamableHTTPClientTransport(new URL(url)))

function partsOf(page) {
  return {
    hosting: page.getByRole('group', { name: 'Hosting' }),
    editor: page.getByRole('region', { name: 'Try a script' }),
    result: page.getByRole('region', { name: 'Result' }),
    tokens: page.getByRole('region', { name: 'Tokens' }),
    dialog: page.getByRole('dialog'),
    server: (name) => page.getByRole('list', { name: 'Servers' }).getByRole('listitem', { name }),
  }
}

test('chooses servers, hosts them, and runs scripts whose calls are judged', async ({ app, box, page }) => {
  const { hosting, editor, result, tokens, dialog, server } = partsOf(page)
  const [config, note] = [join(box.folder, '.cursor/mcp.json'), join(box.folder, 'note.txt')]
  const mcpServers = {
    'my-files': entryOf(official('filesystem', box.folder)),
    desk: entryOf(fixture('modern-server.js')),
  }
  mkdirSync(join(box.folder, '.cursor'))
  writeFileSync(config, JSON.stringify({ mcpServers }))
  writeFileSync(join(box.home, 'gateway.json'), '{ "port": 0 }')
  writePolicy(box, 'my-files', askingFor('write_file'))

  await app.button('Gateway').click()
  await expect(app.button('Start the gateway')).toBeDisabled()
  for (const name of Object.keys(mcpServers)) await server(name).getByRole('switch').click()
  await expect(page.getByText('2 chosen')).toBeVisible()
  await app.button('Start the gateway').click()
  await expect(server('my-files')).toContainText(/my_files.*14 tools · [\d,]+ tokens/)
  await expect(server('desk')).toContainText(/6 tools · \d+ tokens/)
  await expect(tokens).toContainText('20 tools, listed')
  const [saved, listed, own] = await Promise.all(
    [tokens.getByRole('heading'), tokens.locator('dd').nth(1), tokens.locator('dd').nth(3)].map(
      async (figure) => Number((await figure.innerText()).replaceAll(/\D/g, '')),
    ),
  )
  expect(own).toBeGreaterThan(200)
  expect(saved).toBe(listed - own)

  // Completion writes a whole call.
  await replaceText(editor, 'result(desk')
  await page.keyboard.type('.ec')
  await expect(page.getByRole('option', { name: /^echo/ })).toBeVisible()
  await page.keyboard.press('Tab')
  await page.keyboard.type('completed')
  await expect(editor).toContainText('desk.echo({ text = "completed" }):await()')

  const writing = (content) =>
    `local sum = desk.add({ a = 2, b = 40 }):await().sum\nmy_files.write_file({ path = [[${note}]], content = "${content} " .. sum }):await()\nresult("${content} it is")`
  await replaceText(editor, writing('approved'))
  await page.keyboard.press('ControlOrMeta+Enter')
  await expect(barOf(page)).toContainText(/wants to run write_file on my-files.*approved 42/s)
  await expect(result).toContainText('A call waits for your decision.')
  expect(existsSync(note)).toBe(false)
  await app.button('Allow once').click()
  await expect(result).toContainText('approved it is')
  expect(readFileSync(note, 'utf8')).toBe('approved 42')
  await expect(result.getByRole('listitem')).toHaveText([/desk.*add.*ok/, /my-files.*write_file.*ok/])
  const { violations } = await new AxeBuilder({ page }).setLegacyMode().include('main').analyze()
  expect(violations.filter(({ impact }) => impact === 'serious' || impact === 'critical')).toEqual([])

  await replaceText(editor, 'desk.grow({}):await()\nresult(dsek.echo)')
  await app.button('Run the script').click()
  await expect(result).toContainText(/line 2.*did you mean the server desk/s)
  await expect(editor.locator('.failed-line')).toBeAttached()
  await expect(server('desk')).toContainText('7 tools')

  await replaceText(editor, writing('withdrawn'))
  await app.button('Run the script').click()
  await expect(barOf(page)).toContainText('withdrawn 42')
  await app.button('Stop the script').click()
  await expect(result).toContainText(/Stopped\..*cancelled/s)
  await expect(barOf(page)).toBeHidden()

  const client = await clientAt(box, await hosting.locator('.mono').innerText())
  expect((await client.listTools()).tools).toHaveLength(5)
  const answer = answerTo(client, 'execute', { script: writing('remote') })
  await expect(barOf(page)).toContainText('legacy-client wants to run write_file on my-files')
  await app.button('Allow once').click()
  expect(await answer).toBe('remote it is')

  // The entry that a client gets starts a gateway of its own.
  await page.getByRole('switch', { name: 'Connect Cursor to the gateway' }).click()
  for (const name of ['Connect', 'Done']) await dialog.getByRole('button', { name, exact: true }).click()
  await expect(page.getByRole('list', { name: 'Clients' })).toContainText('also reaches "my-files", "desk"')
  const entry = JSON.parse(readFileSync(config, 'utf8')).mcpServers['sluice-gateway']
  const cursor = await legacyClient(box, { ...entry, env: box.env, stderr: 'ignore' })
  expect(await answerTo(cursor, 'execute', { script: 'result(desk.add({ a = 1, b = 2 }):await())' })).toBe(
    '{"sum":3}',
  )

  await result.getByRole('button', { name: 'write_file' }).click()
  await expect(app.selectedRow).toContainText(/write_file.*cancelled/)

  await page.reload()
  await app.button('Gateway').click()
  await expect(editor).toContainText('withdrawn it is')
})

test('says what failed, follows its setup, and comes back at the next launch', async ({ app, box, page }) => {
  const { hosting, tokens, dialog, server } = partsOf(page)
  const rival = createServer()
  box.defer(() => rival.close())
  const port = await listen(rival, '127.0.0.1', 0)
  const guarded = await startAuthServer(box, { registers: false })
  const mcpClients = {
    guarded: { url: guarded.url, allowedTools: [] },
    desk: entryOf(fixture('modern-server.js')),
    broken: entryOf(script('console.error("no database"); process.exit(3)')),
  }
  writeFileSync(join(box.home, 'gateway.json'), JSON.stringify({ port, mcpClients }))

  await app.button('Gateway').click()
  await app.button('Start the gateway').click()
  await expect(page.getByText(`Port ${port} is already in use`)).toBeVisible()
  await app.button('Change the port').click()
  await dialog.getByRole('textbox', { name: 'Port' }).fill('')
  await dialog.getByText('Direct', { exact: true }).click()
  await app.button('Save and start').click()
  await expect(server('broken')).toContainText('no database')
  await server('guarded').getByRole('button', { name: 'More' }).click()
  await expect(server('guarded')).toContainText(`sluice login ${guarded.url}`)
  guarded.settings.registers = true
  await app.button('Sign in').click()
  await fetch(await server('guarded').getByText('/authorize?').innerText())
  await expect(server('guarded').getByRole('img', { name: 'Ready' })).toBeVisible()
  await expect(tokens).toContainText(/No tokens saved.*without 1 server/s)
  await expect(app.button('Restart')).toBeHidden()
  const url = await hosting.locator('.mono').innerText()

  await app.button('Choose the tools of desk').click()
  await dialog.getByRole('button', { name: 'None' }).click()
  await dialog.getByRole('checkbox', { name: 'echo' }).check()
  await app.button('Save').click()
  await app.button('Restart').click()
  await expect(server('desk')).toContainText('1 tool allowed ·')

  await page.goto('about:blank')
  await app.service.peer.kill('SIGTERM')
  await page.goto((await box.ui()).url)
  await app.button('Gateway').click()
  await expect(hosting).toContainText(url)
  const client = await clientAt(box, url)
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['desk__echo'])

  await app.button('Stop the gateway').click()
  await expect(hosting).toContainText('Stopped')
  await expect(fetch(url)).rejects.toThrow('fetch failed')
  expect(existsSync(join(box.home, 'gateway.running'))).toBe(false)
})
