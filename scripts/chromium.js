import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { root, run } from './setup.js'

// The headless shell takes little more than half the processor time of the whole browser.
const NAMES = [
  'chromium-headless-shell',
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  'chrome.exe',
]
const DOWNLOAD_MS = 3 * 60_000

const onPath = () =>
  NAMES.flatMap((name) => (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, name))).find(
    existsSync,
  )

/** Installs Debian packages, if this is root on a system that has them. */
export function installFromDebian(...packages) {
  if (process.getuid?.() !== 0 || !existsSync('/usr/bin/apt-get')) return false
  console.log(`Installing ${packages.join(', ')} from Debian…`)
  const options = {
    stdio: ['ignore', 'ignore', 'inherit'],
    env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' },
  }
  run('apt-get', ['update', '-qq'], options)
  return run('apt-get', ['install', '-y', '-qq', '--no-install-recommends', ...packages], options)
}

/** A Chromium to test with: the one on PATH, else Playwright's, else Debian's. */
export async function getChromium(node) {
  const given = process.env.SLUICE_TEST_CHROMIUM || onPath()
  if (given) return given
  const { chromium } = await import('playwright')
  if (!existsSync(chromium.executablePath())) {
    console.log("No Chromium is on PATH. Downloading Playwright's…")
    const flags = ['--no-shell', ...(process.getuid?.() === 0 ? ['--with-deps'] : [])]
    run(node, [join(root, 'node_modules/playwright/cli.js'), 'install', ...flags, 'chromium'], {
      stdio: 'ignore',
      timeout: DOWNLOAD_MS,
    })
  }
  if (existsSync(chromium.executablePath())) return chromium.executablePath()
  return installFromDebian('chromium-headless-shell', 'fonts-dejavu-core') ? onPath() : undefined
}
