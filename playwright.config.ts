import { defineConfig } from '@playwright/test'
import { getChromium } from './scripts/chromium.js'

export default defineConfig({
  testDir: 'e2e/ui',
  testMatch: '*.spec.ts',
  fullyParallel: true,
  workers: 2,
  retries: 0,
  forbidOnly: true,
  reporter: 'list',
  // No test asserts a time, so these only bound a failure.
  timeout: 90_000,
  expect: { timeout: 30_000 },
  use: {
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: await getChromium(process.execPath) },
    // Spinners cost a software renderer more than the tests do.
    contextOptions: { reducedMotion: 'reduce' },
    screenshot: 'only-on-failure',
  },
})
