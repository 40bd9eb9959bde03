import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { fixture } from '../support/sandbox.ts'
import { legacyClient, modernClient } from '../support/sdk.ts'
import { answerTo, askingFor, barOf, chooseMore, expectDiff, replaceText, writePolicy } from './holding.ts'
import { expect, test } from './window.ts'

const SERVER = fixture('modern-server.js')

const CONNECT = {
  stdio: (box, flags) => modernClient(box, box.wrapped(SERVER, ...flags)),
  async HTTP(box, flags) {
    const proxy = box.start([...flags, '--transport', 'http', '--', ...SERVER])
    const url = await proxy.address()
    return legacyClient(box, new StreamableHTTPClientTransport(new URL(url)))
  },
}

for (const [transport, connect] of Object.entries(CONNECT))
  test(`approves, edits and denies a client's calls on ${transport}`, async ({ app, box, page }) => {
    const file = join(box.folder, 'policy.yaml')
    writeFileSync(file, askingFor('echo'))
    const client = await connect(box, ['-c', file, '--name', 'desk'])
    await client.listTools()
    const bar = barOf(page)
    const dialog = page.getByRole('dialog')

    const allowed = answerTo(client, 'echo', { text: 'as it is' })
    await expect(bar).toContainText(
      /-client wants to run echo on desk.*"text": "as it is".*echo needs a yes.*Open for/s,
    )
    await expect(page).toHaveTitle('(1) Sluice')
    await expect(app.row('as it is')).toContainText('held')
    await app.button('Allow once').click()
    expect(await allowed).toBe('as it is')
    await expect(page).toHaveTitle('Sluice')

    const edited = answerTo(client, 'echo', { text: 'draft' })
    await app.button('Edit…').click()
    await replaceText(dialog, '{"text": 7}')
    await expect(dialog.locator('.squiggly-error')).toBeAttached()
    await app.button('Allow with this edit').click()
    await expect(dialog.getByRole('alert')).toContainText('string')
    await replaceText(dialog, '{"text": "final", "n": 9007199254740993}')
    await app.button('Allow with this edit').click()
    expect(await edited).toBe('final')

    const denied = answerTo(client, 'echo', { text: 'rude' })
    await chooseMore(page, 'deny', 'Deny with a reason')
    await page.keyboard.type('Be polite')
    await page.keyboard.press('Enter')
    expect(await denied).toMatch(/^\[POLICY DENIED\] .*Be polite/)
    await expect(app.row('rude')).toContainText(/echo needs a yes.*denied/)
    await expect(app.session('desk').getByRole('img', { name: '1 denied call' })).toBeVisible()
    await expect(app.row('edited')).toHaveCount(1)

    // The rest reads the recording, which is alike for both.
    if (transport === 'HTTP') return
    await app.open('rude', 'echo')
    await expect(app.panel).toContainText('Sluice answered with an error.')
    await app.open('edited', 'echo')
    await app.showTab('Request')
    await expectDiff(app.panel, 'draft', '9007199254740993')
    await app.showTab('Timing')
    await expect(app.panel.getByRole('listitem').filter({ hasText: 'Waiting for a person' })).toHaveCount(1)

    await app.button('Approvals').click()
    const history = page.getByRole('listbox', { name: 'Approvals' }).getByRole('option')
    const decision = page.getByRole('region', { name: 'Decision' })
    await expect(history).toContainText([
      /text: "rude".*Denied.*by \S/,
      /text: "final", n: 9007199254740993.*Allowed, edited/,
      /text: "as it is".*Allowed/,
    ])
    await expect(decision).toContainText('Be polite')
    await page.keyboard.press('ArrowDown')
    await expectDiff(decision, 'draft', 'final')
    await app.button('Open the session').click()
    await expect(app.overview).toContainText('modern-server.js')
    await app.button('Policies').click()
    await expect(page.getByText('does not reach 1 running session').locator('..')).toContainText(file)
  })

test('allows a tool for the session or for good, and denies one for good', async ({ app, box, page }) => {
  const file = writePolicy(box, 'desk', askingFor('echo', 'add', 'grow'))
  const client = await CONNECT.stdio(box, ['--name', 'desk'])

  const first = answerTo(client, 'echo', { text: 'first' })
  await chooseMore(page, 'allow', 'Allow this tool for the session')
  expect(await first).toBe('first')
  expect(await answerTo(client, 'echo', { text: 'second' })).toBe('second')

  const sum = answerTo(client, 'add', { a: 1, b: 2 })
  await chooseMore(page, 'allow', 'Always allow this tool')
  expect(await sum).toBe('3')

  const grown = answerTo(client, 'grow')
  await chooseMore(page, 'deny', 'Always deny this tool')
  await page.getByLabel('Reason').fill('It is big enough')
  await app.button('Always deny').click()
  expect(await grown).toContain('It is big enough')

  const policy = readFileSync(file, 'utf8')
  expect(policy).toMatch(/# Ask Ada first\..*echo needs a yes.*action: deny/s)
  expect(policy).not.toContain('add needs a yes')
  const later = await CONNECT.stdio(box, ['--name', 'desk'])
  expect(await answerTo(later, 'add', { a: 2, b: 2 })).toBe('4')
  expect(await answerTo(later, 'grow')).toBe('[POLICY DENIED] It is big enough')
  const asked = answerTo(later, 'echo', { text: 'again' })
  await app.button('Deny').click()
  expect(await asked).toContain('[POLICY DENIED]')

  await app.button('Approvals').click()
  await app.button('Write a rule').click()
  await page.getByRole('menuitem', { name: 'to deny this tool' }).click()
  await app.button('Discard the changes').click()
  await app.button('Undo').click()
  expect(readFileSync(file, 'utf8')).toBe(policy)
  await app.button('Save').click()
  await expect(app.button('Saved')).toBeVisible()
  expect(readFileSync(file, 'utf8')).toMatch(/echo needs a yes.*action: deny.*add:/s)
})

test('shows what arguments hide, and takes no key or click meant for something else', async ({
  app,
  box,
  page,
}) => {
  writePolicy(box, 'desk', askingFor('echo'))
  const client = await CONNECT.stdio(box, ['--name', 'desk'])
  const bar = barOf(page)
  const allow = app.button('Allow once')
  await app.filter.click()

  const first = answerTo(client, 'echo', { text: 'report\u202Efdp.exe', password: 'hunter2-hunter2' })
  await expect(bar).toContainText('"reportU+202Efdp.exe"')
  const second = answerTo(client, 'echo', { text: 'second' })
  await expect(bar).toContainText('1 of 2')
  const third = answerTo(client, 'echo', { text: 'third' })
  await expect(bar).toContainText(/1 of 3.*report/s)
  await expect(app.button('Approvals')).toHaveAttribute('data-count', '3')
  await expect(allow).toBeEnabled()
  await expect(app.filter).toBeFocused()
  await page.keyboard.type('yes allow\n ay \n')
  await page.keyboard.press('ControlOrMeta+Enter')
  await page.keyboard.press('ControlOrMeta+J')
  await expect(bar).toBeFocused()
  await page.keyboard.type('y \n')

  await app.button('Settings').click()
  await expect(bar).not.toContainText('hunter2')
  await bar.getByRole('button', { name: 'Masked secret' }).click()
  await expect(bar).toContainText('hunter2-hunter2')
  await app.button('Previous waiting call').click()
  await expect(bar).toContainText(/3 of 3.*third/s)

  // The next call slides in under a focus, and then under the second half of a double click.
  await expect(allow).toBeEnabled()
  await allow.press('Enter')
  expect(await third).toBe('third')
  await expect(bar).toContainText(/1 of 2.*report/s)
  await expect(allow).toBeEnabled()
  await page.keyboard.press('Enter')
  await allow.hover()
  await page.mouse.down({ clickCount: 2 })
  await page.mouse.up({ clickCount: 2 })

  await app.button('Deny').click()
  expect(await first).toContain('[POLICY DENIED]')
  await expect(bar).toContainText('second')
  await app.button('Deny').click()
  expect(await second).toContain('[POLICY DENIED]')
})

test("notifies a browser that is not in front, and approves the agent's retry unless that is revoked", async ({
  app,
  box,
  page,
}) => {
  await page.context().grantPermissions(['notifications'])
  await page.evaluate(() => {
    document.hasFocus = () => false
    window.Notification = class extends Notification {
      constructor(...args) {
        super(...args)
        window.lastNotification = this
      }
    }
  })
  await app.button('Settings').click()
  const on = page.getByRole('switch', { name: 'Notifications' })
  await on.click()
  await expect(on).toBeChecked()
  writePolicy(box, 'desk', `${askingFor('echo')}approvals: { hold_for: 1s }\n`)
  const client = await CONNECT.stdio(box, ['--name', 'desk'])

  expect(await answerTo(client, 'echo', { text: 'later' })).toMatch(/^\[APPROVAL PENDING\]/)
  await expect(barOf(page).getByRole('timer')).toContainText(/Expires in 1\d min.*retry/)
  await app.button('Fold the waiting call away').click()
  expect(await page.evaluate(() => window.lastNotification.title)).toBe('echo waits for you')
  await page.evaluate(() => window.lastNotification.dispatchEvent(new Event('click')))
  await app.button('Allow once').click()
  await app.button('Approvals').click()
  await app.button('Revoke').click()
  await expect(page.getByRole('option')).toContainText('Revoked')
  expect(await answerTo(client, 'echo', { text: 'later' })).toMatch(/^\[APPROVAL PENDING\]/)
  await chooseMore(page, 'allow', 'Allow this tool for the session')
  await app.button('Revoke').click()
  await expect(page.getByRole('option')).toContainText(['Revoked', 'Revoked'])
  expect(await answerTo(client, 'echo', { text: 'later' })).toMatch(/^\[APPROVAL PENDING\]/)
  await app.button('Allow once').click()
  await expect(barOf(page)).toBeHidden()
  expect(await answerTo(client, 'echo', { text: 'later' })).toBe('later')
})
