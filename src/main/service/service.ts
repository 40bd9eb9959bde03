import type { Handlers } from '../../shared/api.ts'
import type { Notice } from '../../shared/model.ts'
import type { RpcEvent, RpcReply } from '../../shared/rpc.ts'
import { Demo } from '../demo/demo.ts'
import { Routes } from '../routes/routes.ts'
import { runAsNode, type Installation } from '../system/installation.ts'
import { VERSION } from '../system/version.ts'
import { dispatch } from './dispatch.ts'
import { routeHandlers } from './route-handlers.ts'
import { StoreThread } from './store-thread.ts'

/** The API's one implementation. The desktop app and `sluice ui` each host one, and only carry its messages. */
export class Service {
  readonly #listeners = new Set<(event: RpcEvent) => void>()
  readonly #store: StoreThread
  readonly #demo: Demo
  readonly #routes: Routes
  readonly #handlers: Handlers
  #notices: Notice[] = []

  constructor(home: string, installation: Installation) {
    this.#store = new StoreThread(installation.storeWorker, home, (event) => this.#emit(event))
    this.#demo = new Demo(home, installation)
    this.#routes = new Routes(home, installation, (routes) => this.#emit({ event: 'routes', data: routes }))
    this.#handlers = {
      ...this.#store.handlers,
      ...routeHandlers(home, this.#routes, (event) => this.#emit(event)),
      'app.info': () => ({
        version: VERSION,
        home,
        launcher: {
          command: process.execPath,
          args: [installation.launcher],
          env: { ...runAsNode(), ...(process.env.SLUICE_HOME && { SLUICE_HOME: home }) },
        },
        notices: this.#notices,
      }),
      'demo.start': () => this.startDemo().then(() => null),
    }
  }

  handle(request: unknown): Promise<RpcReply> {
    return dispatch(this.#handlers, request)
  }

  /** Returns what stops the listening. */
  listen(listener: (event: RpcEvent) => void): () => void {
    this.#listeners.add(listener)
    return () => this.#listeners.delete(listener)
  }

  startDemo(): Promise<void> {
    return this.#demo.start()
  }

  async close(): Promise<void> {
    await Promise.all([this.#demo.stop(), this.#routes.close(), this.#store.close()])
  }

  #emit(event: RpcEvent): void {
    if (event.event === 'notices') this.#notices = event.data
    for (const listener of this.#listeners) listener(event)
  }
}
