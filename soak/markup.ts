// What a server says stays text on each screen: it makes no element, sends no request and leads nowhere.
import assert from 'node:assert/strict'
import { join } from 'node:path'
import { chromium } from '@playwright/test'
import { getChromium } from '../scripts/chromium.js'
import { count, eventually, startApp } from './support/app.ts'
import { recordOddServer, SIGN } from './support/odd-server.ts'

/** Of each list, as many rows as are opened. */
const ROWS = 5
const ITEMS = '[role=rowgroup] [role=row], tbody tr, [role=option], summary'

/** Runs in the page. */
function faultsInPage(trap) {
  const odd = new RegExp(`^\\s*(?:${trap}|javascript:|file:|data:text/html)`, 'i')
  const made = [...document.querySelectorAll('*')].filter(
    (element) =>
      element.hasAttribute('data-odd') ||
      (element.localName === 'style' && element.textContent.includes(trap)) ||
      ['href', 'src', 'srcset', 'action', 'data', 'data-href'].some((name) =>
        odd.test(element.getAttribute(name)),
      ),
  )
  // A direction mark may turn the server's own text around, but not what stands beside it.
  const turning = []
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT)
  for (let node; (node = texts.nextNode());) {
    if (!node.data.includes('\u202e')) continue
    let scope = node.parentElement
    const isOpen = ({ display, unicodeBidi }) => display === 'inline' && unicodeBidi === 'normal'
    while (isOpen(getComputedStyle(scope))) scope = scope.parentElement
    const rest = new Range()
    rest.selectNodeContents(scope)
    rest.setStartAfter(node)
    const after = rest.toString().trim()
    if (after && scope.checkVisibility())
      turning.push(`a mark in <${scope.localName} class="${scope.className}"> turns "${after.slice(0, 30)}"`)
  }
  return [...made.map(({ outerHTML }) => outerHTML.slice(0, 100)), ...turning]
}

/** Runs in the page, before its own scripts. */
function keepNotifications() {
  localStorage.setItem('sluice.notifications', 'true')
  document.hasFocus = () => false
  window.notified = []
  window.Notification = Object.assign(
    function (title, { body }) {
      window.notified.push(`${title} ${body}`)
      return { close() {} }
    },
    { permission: 'granted' },
  )
}

class Tour {
  faults = new Set()
  /** The places that showed the odd text. */
  signed = new Set()
  looks = 0

  constructor(page, home) {
    this.page = page
    page.on('pageerror', (error) => this.faults.add(error.stack))
    page.on('dialog', (dialog) => this.faults.add(`a dialog: ${dialog.message()}`))
    page.on('popup', (popup) => this.faults.add(`a window at ${popup.url()}`))
    page.on(
      'framenavigated',
      (frame) => frame.url().startsWith(home) || this.faults.add(`a visit to ${frame.url()}`),
    )
    page.on(
      'console',
      (line) => line.text().includes('Content Security Policy') && this.faults.add(line.text()),
    )
    page.on('request', (request) => {
      if (![home, 'data:image/', 'blob:'].some((start) => request.url().startsWith(start)))
        this.faults.add(`a request for ${request.url()}`)
    })
  }

  async look(place) {
    const { page } = this
    await page.evaluate(() => new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), 60)))
    await eventually(
      'the screen has loaded',
      async () => (await page.getByRole('status', { name: 'Loading' }).count()) === 0,
    )
    for (const fault of await page.evaluate(faultsInPage, this.trap)) this.faults.add(`${place}: ${fault}`)
    if (await page.getByRole('main').getByText(SIGN).count()) this.signed.add(place)
    this.looks++
  }

  /** Clicks each in turn, as far as a click leaves the next in place. */
  async each(targets, most, visit) {
    for (let index = 0; index < Math.min(most, await targets.count()); index++) {
      await targets.nth(index).dispatchEvent('mousedown', { button: 0 })
      await targets.nth(index).click({ force: true, position: { x: 4, y: 4 } })
      await visit()
    }
  }

  async tabs(place, scope, visit = () => this.look(place)) {
    await visit()
    await this.each(scope.getByRole('tab').filter({ visible: true }), Infinity, visit)
  }

  async calls(app, filter) {
    const { page } = this
    await page.getByRole('combobox', { name: 'Filter calls' }).fill(filter)
    await page.keyboard.press('Enter')
    const table = page.getByRole('grid', { name: 'Calls' })
    const rows = String((await app.calls(filter)).length + 1)
    await eventually(
      'the table is filtered',
      async () => (await table.getAttribute('aria-rowcount')) === rows,
    )
    await table.getByRole('rowgroup').getByRole('row').first().click()
    for (let left = rows - 1; left > 0; left--) {
      await this.tabs('a call', page.getByRole('region', { name: 'Call', exact: true }))
      await table.press('ArrowDown')
    }
  }

  async screens() {
    const { page } = this
    for (const button of await page.getByRole('navigation').locator('[data-screen]').all()) {
      const name = await button.getAttribute('aria-label')
      if (name === 'Traffic') continue
      await button.click()
      const main = page.getByRole('main', { name })
      const open = (scope, visit) => this.each(scope.locator(ITEMS).filter({ visible: true }), ROWS, visit)
      const inTab = async () => {
        await this.look(name)
        await open(main.getByRole('tabpanel'), () => this.look(name))
      }
      await this.tabs(name, main, inTab)
      await open(main, () => this.tabs(name, main))
    }
  }
}

export async function run(box) {
  box.env.BROWSER = join(box.folder, 'no-browser')
  const app = await startApp(box)
  const browser = await chromium.launch({ executablePath: await getChromium(process.execPath) })
  box.defer(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1500, height: 1000 }, reducedMotion: 'reduce' })
  const [url] = app.peer.lines
  const tour = new Tour(page, new URL(url).origin)
  await page.addInitScript(keepNotifications)
  await page.goto(url)
  const { trap, odd, asked } = await recordOddServer(box, app)
  // These are left waiting.
  void Promise.allSettled(asked)
  tour.trap = trap.origin
  const { id: session } = (await app.call('sessions.list')).at(-1)
  await app.call('mocks.create', { session })
  await app.call('gateway.survey').catch(() => {})
  const button = (name) => page.getByRole('button', { name, exact: true })

  for (const filter of ['server:odd', 'server:bridge tool:refuse']) await tour.calls(app, filter)
  await page.getByRole('combobox', { name: 'Filter calls' }).fill('tool:')
  await tour.look('suggestions')
  await tour.calls(app, `server:front tool:${SIGN}* status:ok`)
  await page.getByRole('grid', { name: 'Calls' }).press('e')
  await page.getByRole('main', { name: 'Replays' }).waitFor()
  await tour.look('the editor')
  await button('Traffic').click()
  await button('Clear the filter').click()
  const sessions = page.getByRole('listbox', { name: 'Sessions' }).getByRole('option')
  await sessions.last().click()
  for (const view of ['Sequence', 'Log']) await button(view).click()
  await tour.each(sessions, ROWS, () => tour.look('a session'))
  await button('Command palette').click()
  await tour.look('the palette')
  await page.keyboard.press('Escape')
  await tour.screens()

  const notified = await page.evaluate(() => window.notified)
  assert.ok(
    notified.some((text) => text.includes(SIGN)),
    'No notification has the odd text.',
  )
  assert.doesNotMatch(notified.join(), /[\p{Cc}\p{Cf}]/u)
  assert.ok(tour.faults.size === 0, [...tour.faults].join('\n'))
  assert.deepEqual(
    trap.seen.map(({ path }) => path),
    [],
  )
  for (const place of [
    'a call',
    'a session',
    'the editor',
    'Problems',
    'Servers',
    'Approvals',
    'Mocks',
    'Gateway',
  ])
    assert.ok(tour.signed.has(place), `The odd text never reached ${place}.`)

  await page.evaluate((markup) => document.body.insertAdjacentHTML('beforeend', markup), odd)
  await tour.look('markup')
  for (const sign of [/<img data-odd/, /Content Security Policy/])
    assert.match([...tour.faults].join(), sign, 'The sweep misses real markup.')
  return [`no element, request or visit in ${count(tour.looks - 1)} looks at the window`]
}
