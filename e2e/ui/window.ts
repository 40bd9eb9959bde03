// Playwright's `test`, with a sandbox as `box` and the window of a `sluice ui` started in it as `app`.
import { join } from 'node:path'
import { test as base, expect } from '@playwright/test'
import { fixture, Sandbox } from '../support/sandbox.ts'

class App {
  constructor(page, service) {
    this.page = page
    this.service = service
    this.table = page.getByRole('grid', { name: 'Calls' })
    this.rows = this.table.getByRole('rowgroup').getByRole('row')
    this.selectedRow = this.table.getByRole('row', { selected: true })
    this.sessions = page.getByRole('listbox', { name: 'Sessions' })
    this.filter = page.getByRole('combobox', { name: 'Filter calls' })
    this.call = page.getByRole('region', { name: 'Call', exact: true })
    this.overview = page.getByRole('region', { name: 'Session', exact: true })
    this.sessionProblems = page.getByRole('region', { name: 'Problems of the session' })
    this.currentProblems = page.getByRole('region', { name: 'Current problems' })
    this.panel = this.call.getByRole('tabpanel')
  }

  row(text) {
    return this.rows.filter({ hasText: text })
  }

  session(text) {
    return this.sessions.getByRole('option').filter({ hasText: text })
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true })
  }

  /** Selects a call and waits for its details. */
  async open(text, heading = text) {
    await this.row(text).first().click()
    await expect(this.call.getByRole('heading', { level: 2 }).first()).toHaveText(heading)
  }

  showTab(name) {
    return this.call.getByRole('tab', { name }).click()
  }

  sortBy(title) {
    return this.table.getByRole('button', { name: title }).click()
  }

  /** `items` leads through any submenu. */
  async chooseFromMenu(target, ...items) {
    await target.click({ button: 'right' })
    for (const name of items) await this.page.getByRole('menuitem', { name }).click()
  }

  /** Waits until the table has this many calls, on screen or not. */
  async expectCalls(count) {
    await expect(this.table).toHaveAttribute('aria-rowcount', String(count + 1), { timeout: 80_000 })
    await expect(this.table).toHaveAttribute('aria-busy', 'false')
  }
}

/** The raw fixture server behind the wrapper, initialised. */
export async function rawServer(box, name = 'raw') {
  const peer = box.start(['--name', name, '--', ...fixture('raw-server.js')])
  await peer.initialize()
  return peer
}

export const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  box: async ({}, provide) => {
    const box = new Sandbox()
    // No test opens the real browser: an opener that is missing leaves a sign-in waiting.
    box.env.BROWSER = join(box.folder, 'no-browser')
    await provide(box)
    await box.close()
  },
  app: async ({ box, page }, provide) => {
    const faults = []
    page.on('pageerror', (error) => faults.push(error.stack))
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) faults.push(message.text())
    })
    page.on('request', (request) => {
      if (!/^(http:\/\/127\.0\.0\.1:|data:|blob:)/.test(request.url())) faults.push(request.url())
    })
    const service = await box.ui()
    await page.goto(service.url)
    await expect(page.getByRole('button', { name: 'Start the demo' })).toBeVisible()
    await provide(new App(page, service))
    expect(faults).toEqual([])
  },
})

export { expect }
