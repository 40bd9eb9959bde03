// Renders resources/icon.svg and resources/tray.svg to the pictures that the app and its installers use.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { chromium } from 'playwright'
import { getChromium } from './chromium.js'
import { root } from './setup.js'

const resources = join(root, 'resources')
const [icon, glyph] = ['icon.svg', 'tray.svg'].map((name) => readFileSync(join(resources, name), 'utf8'))
const dot = (centre, radius) =>
  `<circle cx="${64 - centre}" cy="${centre}" r="${radius}" fill="#f5a524" stroke="#12405f" stroke-width="3" />`

// A tray has no room for the icon's margin.
const filled = icon.replace('viewBox="0 0 64 64"', 'viewBox="4 4 56 56"')
const TRAY = [
  ['idleTemplate', glyph, 16],
  ['idle', filled, 32],
  ['waiting', filled.replace('</svg>', `${dot(19, 14)}</svg>`), 32],
  ['badge', `<svg viewBox="0 0 64 64">${dot(32, 26)}</svg>`, 16],
]
const PICTURES = [
  ['icon.png', icon, 1024],
  ...TRAY.flatMap(([name, svg, size]) => [
    [`tray/${name}.png`, svg, size],
    [`tray/${name}@2x.png`, svg, size * 2],
  ]),
]

const browser = await chromium.launch({ executablePath: await getChromium(process.execPath) })
try {
  const page = await browser.newPage()
  for (const [name, svg, size] of PICTURES) {
    await page.setViewportSize({ width: size, height: size })
    await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${svg}`)
    await page.screenshot({ path: join(resources, name), omitBackground: true })
    console.log(name)
  }
} finally {
  await browser.close()
}
