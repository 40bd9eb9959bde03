import { app, session, shell } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { fileLog } from '../system/log-file.ts'
import { PAGE_URL } from './page.ts'
import { isPermitted, isWebLink } from './trust.ts'

/** Holds for every page of the app, so it must come before the first window. */
export function lockDown(): void {
  app.on('web-contents-created', (_event, contents) => {
    const stayOnPage = (event: { url: string; preventDefault(): void }) => {
      if (event.url !== PAGE_URL) event.preventDefault()
    }
    contents.on('will-frame-navigate', stayOnPage).on('will-redirect', stayOnPage)
    contents.on('will-navigate', stayOnPage)
    contents.on('will-attach-webview', (event) => event.preventDefault())
    contents.setWindowOpenHandler(({ url }) => {
      if (isWebLink(url))
        shell
          .openExternal(url)
          .catch((error: unknown) => fileLog.warn(`Could not open a link: ${messageOf(error)}`))
      return { action: 'deny' }
    })
  })
  const { defaultSession } = session
  defaultSession.setPermissionRequestHandler((_contents, permission, answer, { requestingUrl }) =>
    answer(isPermitted(permission, requestingUrl, PAGE_URL)),
  )
  defaultSession.setPermissionCheckHandler((_contents, permission, origin) =>
    isPermitted(permission, origin, PAGE_URL),
  )
  defaultSession.setDevicePermissionHandler(() => false)
}
