import { BrowserWindow, dialog, type OpenDialogOptions } from 'electron'

export async function choosePath({ kind }: { kind: 'file' | 'folder' }): Promise<string | null> {
  // Client configs live in hidden folders.
  const options: OpenDialogOptions = {
    properties: [kind === 'file' ? 'openFile' : 'openDirectory', 'showHiddenFiles'],
  }
  const [window] = BrowserWindow.getAllWindows()
  const { canceled, filePaths } = await (window
    ? dialog.showOpenDialog(window, options)
    : dialog.showOpenDialog(options))
  return canceled ? null : (filePaths[0] ?? null)
}
