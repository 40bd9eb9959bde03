import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { chooseSavePath } from './dialogs.ts'

const showSaveDialog = vi.hoisted(() => vi.fn<(options: object) => Promise<{ filePath: string }>>())
const getPath = vi.hoisted(() => vi.fn<(name: string) => string>((name) => name))
vi.mock('electron', () => ({
  app: { getPath },
  BrowserWindow: { getAllWindows: () => [] },
  dialog: { showSaveDialog },
}))

test('saving starts in Downloads, or at home without one, and then where the last file went', async () => {
  getPath.mockImplementationOnce(() => {
    throw new Error("Failed to get 'downloads' path")
  })
  for (const filePath of ['', join('bugs', 'a.sluice'), '']) {
    showSaveDialog.mockResolvedValueOnce({ filePath })
    expect(await chooseSavePath({ name: 'a.sluice' })).toBe(filePath || null)
  }
  expect(showSaveDialog.mock.calls.flat()).toEqual(
    ['home', 'downloads', 'bugs'].map((folder) => ({ defaultPath: join(folder, 'a.sluice') })),
  )
})
