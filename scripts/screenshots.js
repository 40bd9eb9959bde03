// Makes the pictures in docs/images from the demo. Run `npm run build` first.
import { join } from 'node:path'
import { chromium } from 'playwright'
import { ROOT, Sandbox } from '../e2e/support/sandbox.ts'
import { getChromium } from './chromium.js'

/** Each has a call open, and is taken once that call's preview shows some text. */
const PICTURES = [
  { colorScheme: 'light', call: 'radar_image', shows: /\d+ × \d+/ },
  { colorScheme: 'dark', call: 'Zürich', shows: 'celsius' },
]

const box = new Sandbox()
try {
  const browser = await chromium.launch({ executablePath: await getChromium(process.execPath) })
  box.defer(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1400, height: 940 }, deviceScaleFactor: 2 })
  await page.goto((await box.ui()).url)
  await page.getByRole('button', { name: 'Start the demo' }).click()
  const row = (text) => page.getByRole('row').filter({ hasText: text })
  await row(/2 rounds.*ok/).waitFor()
  await row(/1990.*ok/).waitFor()

  for (const { colorScheme, call, shows } of PICTURES) {
    await page.emulateMedia({ colorScheme })
    await row(call).click()
    await page.getByRole('tabpanel').getByText(shows).waitFor()
    const path = join(ROOT, `docs/images/traffic-${colorScheme}.png`)
    await page.screenshot({ path, animations: 'disabled' })
    console.log(path)
  }
} finally {
  await box.close()
}
