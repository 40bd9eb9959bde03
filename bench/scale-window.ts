// The window under load: a large store with traffic arriving, and large bodies.
import { statSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright'
import { record } from '../e2e/support/recording.ts'
import { inSandbox, timed } from './measure.ts'

const FRAMES_A_SECOND = 5000
const WARM_UP_MS = 4000
const SCROLL_MS = 12_000

async function newPage(box) {
  const browser = await chromium.launch({ executablePath: process.env.SLUICE_TEST_CHROMIUM })
  box.defer(() => browser.close())
  return browser.newPage({ viewport: { width: 1360, height: 860 } })
}

/** Waits for an element and the next paint. Playwright's own waiting polls too seldom to be timed. */
const painted = async (page, selector, text = '') => {
  const isThere = (wanted) => document.querySelector(wanted.selector)?.textContent.includes(wanted.text)
  await page.waitForFunction(isThere, { selector, text })
  await page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve))))
}

/** Gives what stops it. */
function startTraffic(box) {
  const { call } = record(box, 'busy')
  const began = performance.now()
  let calls = 0
  const timer = setInterval(() => {
    while (2 * calls < ((performance.now() - began) * FRAMES_A_SECOND) / 1000)
      call('echo', { text: `call ${++calls}` }, { content: [{ type: 'text', text: `call ${calls}` }] })
  }, 10)
  return () => clearInterval(timer)
}

/** Runs in the page: follows the newest calls, turns the wheel and drags the bar, in turns. */
async function scrollFor(ms) {
  const table = document.querySelector('.call-scroller')
  for (const began = performance.now(); performance.now() < began + ms;) {
    const turn = ((performance.now() - began) / ms) * 4
    if (turn < 1) table.scrollTop = table.scrollHeight
    else if (turn >= 3) table.scrollTop = table.scrollHeight * (4 - turn)
    else if (table.dispatchEvent(new WheelEvent('wheel', { deltaY: -100, cancelable: true })))
      table.scrollTop -= 100
    await new Promise(requestAnimationFrame)
  }
}

/** The longest task of the page's main thread during some work, by the clock and in processor time. */
async function longestTaskOf(page, work) {
  const browser = page.context().browser()
  await browser.startTracing(page, { categories: ['toplevel'] })
  await work()
  const { traceEvents } = JSON.parse(await browser.stopTracing())
  const threadOf = ({ pid, tid }) => `${pid} ${tid}`
  const main = new Set(traceEvents.filter(({ args }) => args?.name === 'CrRendererMain').map(threadOf))
  const tasks = traceEvents.filter((event) => event.dur && main.has(threadOf(event)))
  if (tasks.length === 0) throw new Error('The trace has no tasks.')
  const longest = (measure) => tasks.reduce((most, task) => Math.max(most, task[measure] ?? 0), 0) / 1000
  return { longestTask: longest('dur'), longestWork: longest('tdur') }
}

export async function windowFigures(box, calls) {
  const page = await newPage(box)
  const { url } = await box.ui()
  const firstScreen = await timed(async () => {
    await page.goto(url, { waitUntil: 'commit' })
    await painted(page, '.call-row')
  })
  for (const [top, index] of [
    [0, 2],
    [1e9, calls + 1],
  ]) {
    await page.locator('.call-scroller').evaluate((table, offset) => (table.scrollTop = offset), top)
    await painted(page, `.call-row[aria-rowindex="${index}"]`)
  }

  const devtools = await page.context().newCDPSession(page)
  const heapMegabytes = async () => {
    await devtools.send('HeapProfiler.collectGarbage')
    return (await devtools.send('Runtime.getHeapUsage')).usedSize / 1e6
  }
  const stopTraffic = startTraffic(box)
  try {
    await page.evaluate(scrollFor, WARM_UP_MS)
    const before = await heapMegabytes()
    const tasks = await longestTaskOf(page, () => page.evaluate(scrollFor, SCROLL_MS))
    const heap = await heapMegabytes()
    return { firstScreen, ...tasks, heap, heapGrowth: heap - before }
  } finally {
    stopTraffic()
  }
}

const BODIES = {
  '20 MB body': JSON.stringify({
    content: [{ type: 'text', text: 'marker and more text\n'.repeat(910_000) }],
  }),
  '200,000-item array': JSON.stringify({
    content: [],
    structuredContent: { marker: Array.from({ length: 200_000 }, (_, index) => index) },
  }),
  '5,000 levels of nesting': `{"content":[],"structuredContent":${'{"marker":'.repeat(5000)}1${'}'.repeat(5000)}}`,
}
const TABS = { Preview: '[role=tabpanel]', Response: '.view-lines', Raw: '[role=tabpanel]' }

/** The slowest of the tabs that show a body. It must also be saved whole. */
export const largeBodies = () =>
  inSandbox(async (box) => {
    const { recorder, say, call } = record(box)
    const answers = Object.values(BODIES).map(
      (result, id) => `{"jsonrpc":"2.0","id":"${id}","result":${result}}\n`,
    )
    call('small', {}, { content: [{ type: 'text', text: 'little' }] })
    for (const [id, answer] of answers.entries()) {
      say('client', { id: String(id), method: 'tools/call', params: { name: `large-${id}` } })
      recorder.chunk('server', Buffer.from(answer))
    }
    const page = await newPage(box)
    await page.goto((await box.ui()).url)
    const select = (name) =>
      page.locator('.call-row', { hasText: name }).dispatchEvent('mousedown', { button: 0 })
    await page.locator('.call-row', { hasText: 'large-2' }).waitFor()
    await sleep(1000)
    const rows = []
    for (const [id, what] of Object.keys(BODIES).entries()) {
      const times = []
      for (const [tab, selector] of Object.entries(TABS)) {
        await select('small')
        await page.getByRole('tab', { name: tab }).click()
        await painted(page, selector, 'little')
        times.push(await timed(() => select(`large-${id}`).then(() => painted(page, selector, 'marker'))))
      }
      const download = page.waitForEvent('download')
      await page.getByRole('button', { name: 'Save the exact bytes' }).last().click()
      if (statSync(await (await download).path()).size !== answers[id].length)
        throw new Error(`The ${what} was not saved whole.`)
      rows.push({ what: `Opening: ${what}`, value: Math.max(...times), unit: 'ms', atMost: 1000 })
    }
    return rows
  })
