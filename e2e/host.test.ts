import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { connectApi } from './support/api.ts'
import { test } from './support/test.ts'

test('a launcher that cannot be written is shown and logged, and the app runs', async ({ box }) => {
  mkdirSync(box.home)
  writeFileSync(join(box.home, 'bin'), 'in the way')
  const api = await connectApi(box, (await box.ui()).url)
  await expect
    .poll(async () => (await api.call('app.info')).notices)
    .toMatchObject([{ code: 'launcher-failed' }])
  const { logFile, notices } = await api.call('app.info')
  expect(readFileSync(logFile, 'utf8')).toContain(notices[0].message)
  expect(await api.call('sessions.list')).toEqual([])
  await expect(api.call('desktop.setTool', { on: true })).rejects.toMatchObject({ code: 'unavailable' })
})
