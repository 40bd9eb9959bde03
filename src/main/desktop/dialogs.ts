import { dirname, join } from 'node:path'
import { app, BrowserWindow, dialog, type OpenDialogOptions } from 'electron'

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

/** Windows fails to name a folder that was moved to a drive which is away. */
function downloads(): string {
  try {
    return app.getPath('downloads')
  } catch {
    return app.getPath('home')
  }
}

/** A bare name would open the dialog in the working directory: the clone, the program's folder or `/`. */
let saveFolder: string | undefined

export async function chooseSavePath({ name }: { name: string }): Promise<string | null> {
  const options = { defaultPath: join(saveFolder ?? downloads(), name) }
  const [window] = BrowserWindow.getAllWindows()
  const { filePath } = await (window
    ? dialog.showSaveDialog(window, options)
    : dialog.showSaveDialog(options))
  if (filePath) saveFolder = dirname(filePath)
  return filePath || null
}

/**
 * Gives the index of the button. Escape is the first. It needs a window, because a dialog without one
 * blocks the process on macOS, and with it every route.
 */
export async function ask(
  window: BrowserWindow,
  question: { message: string; detail: string; buttons: string[] },
): Promise<number> {
  const options = { ...question, title: 'Sluice', defaultId: 0, cancelId: 0, noLink: true }
  return (await dialog.showMessageBox(window, options)).response
}
