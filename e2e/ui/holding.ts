// What the specs of approvals, Intercept and policies share.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from './window.ts'

export const barOf = (page) => page.getByRole('region', { name: 'Waiting call' })

/** The text that a client gets for a call, or its error. */
export const answerTo = (client, name, input = {}) =>
  client.callTool({ name, arguments: input }).then(
    ({ content }) => content[0].text,
    (error) => `failed: ${error.message}`,
  )

export function writePolicy(box, server, text) {
  const file = join(box.home, 'policies', `${server}.yaml`)
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, text)
  return file
}

export const askingFor = (...tools) =>
  `version: "1"\n# Ask Ada first.\ntools:\n${tools
    .map(
      (tool) => `  ${tool}:\n    rules:\n      - { name: ${tool} needs a yes, action: require_approval }\n`,
    )
    .join('')}`

export async function chooseMore(page, verb, item) {
  await page.getByRole('button', { name: `More ways to ${verb}` }).click()
  await page.getByRole('menuitem', { name: item }).click()
}

/** As a paste, since Monaco would close the brackets and indent the lines of typed text. */
export async function replaceText(scope, text) {
  await scope.locator('.view-lines').click()
  const page = scope.page()
  await page.keyboard.press('ControlOrMeta+A')
  await page.evaluate((pasted) => {
    const clipboardData = new DataTransfer()
    clipboardData.setData('text/plain', pasted)
    document.activeElement.dispatchEvent(
      new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }),
    )
  }, text)
  await expect(scope.locator('.view-lines')).toContainText(text.trim().split('\n').at(-1).trim())
}

export async function expectDiff(scope, before, after) {
  const diff = scope.getByRole('group', { name: 'Differences' })
  await expect(diff.locator('.editor.original')).toContainText(before)
  await expect(diff.locator('.editor.modified')).toContainText(after)
  await expect(diff.locator('.line-insert').first()).toBeAttached()
}
