import { setTimeout as sleep } from 'node:timers/promises'
import { chromium } from 'playwright'
import { SLUICE } from '../e2e/support/sandbox.ts'
import { stdioClient } from './client.ts'
import { benchFixture, inSandbox, median, quantile } from './measure.ts'

const SAMPLES = 40

/** Runs in the page: notes when the frame after the text's arrival is painted. */
function watchFor(text) {
  window.seenAt = new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      if (!document.body.textContent.includes(text)) return
      observer.disconnect()
      requestAnimationFrame(() => setTimeout(() => resolve(Date.now())))
    })
    observer.observe(document.body, { subtree: true, childList: true, characterData: true })
  })
}

export const screen = () =>
  inSandbox(async (box) => {
    const browser = await chromium.launch({ executablePath: process.env.SLUICE_TEST_CHROMIUM })
    box.defer(() => browser.close())
    const { client } = stdioClient(box, [process.execPath, SLUICE, '--', ...benchFixture('server.js')])
    await client.initialize()
    const page = await browser.newPage({ viewport: { width: 1360, height: 860 } })
    await page.goto((await box.ui()).url)
    await page.getByText('initialize').first().waitFor()
    const delays = []
    for (let count = 0; count < SAMPLES; count++) {
      const text = `mark-${count}-end`
      await page.evaluate(watchFor, text)
      // Uneven, so that the samples fall on every part of the polling interval.
      await sleep(100 + count * 3)
      const sentAt = Date.now()
      await client.echo(text)
      delays.push((await page.evaluate(() => window.seenAt)) - sentAt)
    }
    return [
      { what: 'Call sent to on screen, median', value: median(delays), unit: 'ms', atMost: 150 },
      {
        what: 'Call sent to on screen, 95th percentile',
        value: quantile(delays, 0.95),
        unit: 'ms',
        atMost: 150,
      },
    ]
  })
