import { _electron, expect, test } from '@playwright/test'
import { electronBinary, hasDisplay } from '../../scripts/electron-binary.js'
import { fixture, ROOT, Sandbox } from '../support/sandbox.ts'

test('the desktop app shows live traffic, through a sandboxed preload', async () => {
  test.skip(!electronBinary(), "Electron's binary is missing: `npx install-electron` downloads it.")
  test.skip(!hasDisplay(), 'There is no display: run under `xvfb-run`.')
  const box = new Sandbox()
  try {
    const app = await _electron.launch({
      executablePath: electronBinary(),
      args: [ROOT, `--user-data-dir=${box.folder}/profile`],
      env: box.env,
    })
    box.defer(() => app.close())
    const page = await app.firstWindow()
    const peer = box.start(['--name', 'files', '--', ...fixture('raw-server.js')])
    await peer.initialize()
    await peer.call('echo', { text: 'seen on the desktop' })

    await page.getByRole('row', { name: /seen on the desktop/ }).click()
    await expect(page.getByRole('tabpanel')).toContainText('seen on the desktop')
    const globals = await page.evaluate(() => [typeof require, typeof process, Object.keys(window.sluice)])
    expect(globals).toEqual(['undefined', 'undefined', ['send', 'listen']])
  } finally {
    await box.close()
  }
})
