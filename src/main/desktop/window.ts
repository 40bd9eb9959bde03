import { EventEmitter } from 'node:events'
import { join } from 'node:path'
import { app, BrowserWindow, Menu, nativeTheme, screen, type WebContents } from 'electron'
import { messageOf } from '../../shared/errors.ts'
import { IPC_CHANNEL, type RpcEvent, type RpcMessage } from '../../shared/rpc.ts'
import type { Installation } from '../system/installation.ts'
import { fileLog } from '../system/log-file.ts'
import { PAGE_URL } from './page.ts'
import { placeWindow, SMALLEST, withoutDrift, type Box } from './placement.ts'
import type { Profile } from './profile.ts'

const SETTLE_MS = 500

const onScreen = (bounds: Box | undefined) =>
  placeWindow(
    bounds,
    screen.getPrimaryDisplay().workArea,
    screen.getAllDisplays().map(({ workArea }) => workArea),
  )

function rememberPlace(window: BrowserWindow, profile: Profile, asked: Box): void {
  let timer: NodeJS.Timeout | undefined
  let settled: Box | undefined
  setTimeout(() => {
    if (!window.isDestroyed()) settled = window.getNormalBounds()
  }, SETTLE_MS)
  const save = () => {
    if (!settled || window.isDestroyed() || window.isMinimized() || window.isFullScreen()) return
    const bounds = withoutDrift(window.getNormalBounds(), asked, settled)
    profile.remember({ bounds, isMaximized: window.isMaximized() })
  }
  const saveSoon = () => {
    clearTimeout(timer)
    timer = setTimeout(save, SETTLE_MS)
  }
  const rescue = () => {
    if (window.isNormal()) window.setBounds(onScreen(window.getBounds()))
  }
  window.on('resize', saveSoon).on('move', saveSoon).on('close', save)
  screen.on('display-removed', rescue)
  window.on('closed', () => screen.off('display-removed', rescue))
}

/** Electron has none of its own. Where the page has a menu, this event does not come. */
function offerTextMenu(window: BrowserWindow): void {
  window.webContents.on('context-menu', (_event, { isEditable, selectionText }) => {
    const roles = isEditable ? (['cut', 'copy', 'paste', 'selectAll'] as const) : (['copy'] as const)
    if (isEditable || selectionText) Menu.buildFromTemplate(roles.map((role) => ({ role }))).popup({ window })
  })
}

/** The app's one window, which may be closed. It emits each new `BrowserWindow` as `opened`. */
export class MainWindow extends EventEmitter<{ opened: [BrowserWindow] }> {
  /** How many pages have been loaded. */
  loads = 0
  readonly #installation: Installation
  readonly #profile: Profile
  #window: BrowserWindow | undefined
  #isPageReady = false
  #awaitingPage: RpcEvent | undefined

  constructor(installation: Installation, profile: Profile) {
    super()
    this.#installation = installation
    this.#profile = profile
  }

  get contents(): WebContents | undefined {
    return this.#window?.isDestroyed() ? undefined : this.#window?.webContents
  }

  /** Brings it forward, opening it if need be, and gives its page the event once that can act on it. */
  show(event?: RpcEvent): void {
    const window = (this.#window ??= this.#open())
    if (window.isMinimized()) window.restore()
    window.show()
    if (process.platform === 'darwin') app.focus({ steal: true })
    this.#awaitingPage = event ?? this.#awaitingPage
    if (this.#isPageReady) this.notePageReady()
  }

  notePageReady(): void {
    this.#isPageReady = true
    if (this.#awaitingPage) this.send(this.#awaitingPage)
    this.#awaitingPage = undefined
  }

  send(message: RpcMessage): void {
    const { contents } = this
    if (contents && !contents.isDestroyed() && !contents.isCrashed()) contents.send(IPC_CHANNEL, message)
  }

  #open(): BrowserWindow {
    const { bounds, isMaximized } = this.#profile.memory
    const place = onScreen(bounds)
    const window = new BrowserWindow({
      title: 'Sluice',
      ...place,
      minWidth: SMALLEST.width,
      minHeight: SMALLEST.height,
      show: false,
      icon: join(this.#installation.resources, 'icon.png'),
      backgroundColor: nativeTheme.shouldUseDarkColors ? '#16181d' : '#ffffff',
      webPreferences: {
        preload: this.#installation.preload,
        sandbox: true,
        contextIsolation: true,
        nodeIntegration: false,
        webviewTag: false,
        // The spelling checker would download dictionaries.
        spellcheck: false,
      },
    })
    if (isMaximized) window.maximize()
    rememberPlace(window, this.#profile, place)
    offerTextMenu(window)
    const losePage = () => {
      this.#isPageReady = false
      this.loads++
    }
    window.webContents.on('did-navigate', losePage).on('render-process-gone', losePage)
    window.on('closed', () => {
      losePage()
      this.#window = this.#awaitingPage = undefined
    })
    this.emit('opened', window)
    window
      .loadURL(PAGE_URL)
      .catch((error: unknown) => fileLog.error(`The page did not load: ${messageOf(error)}`))
    return window
  }
}
