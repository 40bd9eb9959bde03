// Connected clients start their servers through the launcher, so the app puts it back if it goes or could not be written.
import { existsSync } from 'node:fs'
import { messageOf } from '../../shared/errors.ts'
import type { Notice } from '../../shared/model.ts'
import { ensureLauncher } from '../launcher/launcher.ts'
import { launcherFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'

const LOOK_MS = 2000

/** `onNotices` hears when trouble begins and when it ends. */
export function keepLauncher(
  home: string,
  installation: Installation,
  onNotices: (notices: Notice[]) => void,
) {
  let hasFailed = false
  let writing: Promise<void> | undefined
  async function write(): Promise<void> {
    try {
      await ensureLauncher(home, installation)
      if (hasFailed) onNotices([])
      hasFailed = false
    } catch (error) {
      const message = `${messageOf(error)}. Connected clients start their servers through it, so they may fail until it can be written.`
      if (!hasFailed) onNotices([{ code: 'launcher-failed', message }])
      hasFailed = true
    }
    writing = undefined
  }
  writing = write()
  const timer = setInterval(() => {
    if (hasFailed || !existsSync(launcherFile(home))) writing ??= write()
  }, LOOK_MS).unref()
  return {
    async close(): Promise<void> {
      clearInterval(timer)
      await writing
    },
  }
}
