import type { Handlers } from '../../shared/api.ts'
import { desktopApi, type DesktopMethod } from '../../shared/desktop.ts'
import { UserError } from '../../shared/errors.ts'
import type { ShownHold } from '../../shared/holds.ts'
import type { Notice } from '../../shared/model.ts'
import type { RpcEvent, RpcReply } from '../../shared/rpc.ts'
import { restart } from '../control/client.ts'
import { Demo } from '../demo/demo.ts'
import { Routes } from '../routes/routes.ts'
import { launcherFile, logFile } from '../system/home.ts'
import type { Installation } from '../system/installation.ts'
import { fileLog } from '../system/log-file.ts'
import { readSettings } from '../system/settings-file.ts'
import { VERSION } from '../system/version.ts'
import { Approvals } from './approvals.ts'
import { ClientThread } from './client-thread.ts'
import { dispatch } from './dispatch.ts'
import { Drafts } from './drafts.ts'
import { GatewayThread } from './gateway-thread.ts'
import { keepLauncher } from './launcher-keeper.ts'
import { lazyThread, type LazyThread } from './lazy-thread.ts'
import { outgoingHandlers } from './outgoing-handlers.ts'
import { openPolicies } from './policy-handlers.ts'
import { ReplayThread } from './replay-thread.ts'
import { routeHandlers } from './route-handlers.ts'
import { StoreThread } from './store-thread.ts'

type NoticeSource = 'store' | 'worker' | 'state' | 'launcher'

function needsDesktop(): never {
  throw new UserError('Only the desktop app can do this.', 'unavailable')
}

/** The API's one implementation. The desktop app and `sluice ui` each host one, and only carry its messages. */
export class Service {
  readonly home: string
  readonly #listeners = new Set<(event: RpcEvent) => void>()
  readonly #store: StoreThread
  readonly #diffs: LazyThread<'diff'>
  readonly #share: LazyThread<'share'>
  readonly #demo: Demo
  readonly #routes: Routes
  readonly #approvals: Approvals
  readonly #policies: ReturnType<typeof openPolicies>
  readonly #mocks: LazyThread<'mocks'>
  readonly #clients: ClientThread
  readonly #replays: ReplayThread
  readonly #gateway: GatewayThread
  readonly #handlers: Partial<Handlers>
  readonly #notices: Record<NoticeSource, Notice[]> = { store: [], worker: [], state: [], launcher: [] }
  readonly #launcher: ReturnType<typeof keepLauncher>

  constructor(home: string, installation: Installation, desktop?: Handlers<DesktopMethod>) {
    const runtime = desktop ? `Electron ${process.versions.electron}` : `Node ${process.versions.node}`
    fileLog.info(`Sluice ${VERSION} started on ${runtime}, ${process.platform} ${process.arch}.`)
    this.#launcher = keepLauncher(home, installation, (data) =>
      this.#emit({ event: 'notices', data }, 'launcher'),
    )
    this.#store = new StoreThread(
      installation.storeWorker,
      home,
      (event) => this.#emit(event),
      (data) => this.#emit({ event: 'notices', data }, 'worker'),
    )
    this.#mocks = lazyThread('mocks', installation.mocksWorker, home, (event) => this.#emit(event))
    this.home = home
    this.#diffs = lazyThread('diff', installation.diffWorker, home, (event) => this.#emit(event))
    this.#share = lazyThread('share', installation.shareWorker, home, (event) => this.#emit(event))
    this.#demo = new Demo(home, installation)
    this.#routes = new Routes(home, installation, (routes) => this.#emit({ event: 'routes', data: routes }))
    this.#approvals = new Approvals(home, installation, this.#store.handlers, (event) =>
      this.#emit(event, 'state'),
    )
    const drafts = new Drafts(home, this.#store.handlers, this.#routes, (event) => this.#emit(event))
    this.#policies = openPolicies(home, installation, this.#store.handlers, drafts)
    this.#clients = new ClientThread(home, installation, this.#store.handlers, (event) => this.#emit(event))
    this.#replays = new ReplayThread(home, installation, (event) => this.#emit(event))
    this.#gateway = new GatewayThread(home, installation, (event) => this.#emit(event))
    this.listen((event) => this.#clients.noteStoreEvent(event))
    this.#handlers = {
      ...(desktop ?? Object.fromEntries(Object.keys(desktopApi).map((method) => [method, needsDesktop]))),
      ...this.#clients.handlers,
      ...this.#diffs.handlers,
      ...this.#share.handlers,
      ...this.#store.handlers,
      ...this.#mocks.handlers,
      ...this.#approvals.handlers,
      ...this.#policies.handlers,
      ...this.#replays.handlers,
      ...this.#gateway.handlers,
      ...outgoingHandlers(home),
      ...routeHandlers(home, this.#routes, (event) => this.#emit(event)),
      'app.info': () => ({
        version: VERSION,
        home,
        launcher: launcherFile(home),
        logFile: logFile(home),
        isDesktop: desktop !== undefined,
        notices: Object.values(this.#notices).flat(),
      }),
      'app.restartStore': () => {
        this.#store.restart()
        return null
      },
      // Read here, so that the window has its settings while the store is down.
      'settings.get': () => readSettings(home).settings,
      'settings.update': async (changes) => {
        const data = await this.#store.handlers['settings.update'](changes)
        this.#emit({ event: 'settings', data })
        return data
      },
      'live.restart': ({ session }) =>
        restart(home, session, async () => this.#store.handlers['sessions.standing']({ session })),
      'demo.start': () => this.startDemo().then(() => null),
    }
  }

  /** As the last `holds` event gave them. */
  get holds(): ShownHold[] {
    return this.#approvals.holds
  }

  handle(request: unknown): Promise<RpcReply> {
    return dispatch(this.#handlers, request)
  }

  /** Returns what stops the listening. */
  listen(listener: (event: RpcEvent) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  /** For a host that may have no page to ask. */
  watchClients(): void {
    void this.#clients.watch()
  }

  startDemo(): Promise<void> {
    return this.#demo.start()
  }

  async close(): Promise<void> {
    await Promise.all([
      this.#launcher.close(),
      this.#clients.close(),
      this.#mocks.close(),
      this.#diffs.close(),
      this.#share.close(),
      this.#demo.stop(),
      this.#routes.close(),
      this.#approvals.close(),
      this.#policies.close(),
      this.#replays.close(),
      this.#gateway.close(),
      this.#store.close(),
    ])
    fileLog.info('Stopped.')
  }

  /** Each source of notices knows only its own, and listeners get all. */
  #emit(event: RpcEvent, source: NoticeSource = 'store'): void {
    if (event.event === 'notices') {
      const known = this.#notices[source].map(({ message }) => message)
      for (const { message } of event.data) if (!known.includes(message)) fileLog.warn(message)
      this.#notices[source] = event.data
      event = { event: 'notices', data: Object.values(this.#notices).flat() }
    }
    for (const listener of this.#listeners) listener(event)
  }
}
