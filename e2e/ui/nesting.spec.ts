import { gatewayArgs, onStdio } from '../support/gateway.ts'
import { fixture } from '../support/sandbox.ts'
import { legacyClient } from '../support/sdk.ts'
import { answerTo, askingFor, barOf, writePolicy } from './holding.ts'
import { expect, test } from './window.ts'

const SCRIPT = `local first = desk.echo({ text = "freely" }):await()
vault.echo({ text = "with a yes" }):await()
result("both done")`

test("nests a script's calls under it, and goes on when one of them is approved", async ({
  app,
  box,
  page,
}) => {
  const server = fixture('modern-server.js')
  writePolicy(box, 'vault', askingFor('echo'))
  const client = await legacyClient(box, onStdio(box, gatewayArgs(box, { desk: server, vault: server })))
  const answer = answerTo(client, 'execute', { script: SCRIPT })

  const bar = barOf(page)
  await expect(bar).toContainText(/-client wants to run echo on vault.*with a yes/s)
  await bar.getByRole('button', { name: /A gateway script of .*-client/ }).click()
  await expect(app.sessions.getByRole('option')).toHaveText([/All traffic/, /gateway/, /desk/, /vault/])
  await expect(app.session('gateway')).toHaveAttribute('aria-selected', 'true')
  await expect(app.selectedRow).toContainText('local first = desk.echo({ text = "freely" })')
  const nested = app.rows.filter({ has: page.getByRole('img', { name: 'Called through the gateway' }) })
  await expect(nested).toHaveText([/desk.*freely.*ok/, /vault.*with a yes.*held/])
  await expect(nested.locator('.span-within')).toHaveCount(2)
  await expect(app.panel.locator('.view-line')).toHaveCount(3)

  await app.button('Allow once').click()
  expect(await answer).toBe('both done')
  await expect(app.panel.getByRole('heading', { name: 'Answered by the server' })).toBeVisible()
  const inner = app.panel.getByRole('list', { name: 'Inner calls' }).getByRole('listitem')
  await expect(inner).toHaveText([/desk.*echo.*ok/, /vault.*echo.*ok/])

  await inner.last().getByRole('button', { name: 'echo' }).click()
  await expect(app.selectedRow).toContainText('with a yes')
  const related = app.call.getByRole('navigation', { name: 'Related calls' })
  await expect(related).toContainText('Called by the script')
  await related.getByRole('button', { name: 'execute' }).click()
  await app.showTab('Timing')
  await expect(app.panel.getByRole('button')).toHaveText(['desk · echo', 'vault · echo'])
  await expect(app.panel.getByTitle('Waiting for a person')).toHaveCount(1)
})
