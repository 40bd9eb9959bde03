import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { chooseSavePath } from './dialogs.ts'

const showSaveDialog = vi.hoisted(() => vi.fn<(options: object) => Promise<{ filePath: string }>>())
vi.mock('electron', () => ({
  app: { getPath: (name: string) => name },
  BrowserWindow: { getAllWindows: () => [] },
  dialog: { showSaveDialog },
}))

test('saving starts in Downloads, and then where the last file went', async () => {
  for (const filePath of ['', join('bugs', 'a.sluice'), '']) {
    showSaveDialog.mockResolvedValueOnce({ filePath })
    expect(await chooseSavePath({ name: 'a.sluice' })).toBe(filePath || null)
  }
  expect(showSaveDialog.mock.calls.flat()).toEqual(
    ['downloads', 'downloads', 'bugs'].map((folder) => ({ defaultPath: join(folder, 'a.sluice') })),
  )
})
