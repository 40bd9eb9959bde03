import type { Handlers } from '../../shared/api.ts'
import type { RpcEvent } from '../../shared/rpc.ts'
import type { Installation } from '../system/installation.ts'
import type { StoreMethod } from './store-thread.ts'

/** The part of the API about clients and their configs. */
export class ClientWatch {
  readonly handlers: Partial<Handlers> = {}

  constructor(
    _home: string,
    _installation: Installation,
    _store: Handlers<StoreMethod>,
    _emit: (event: RpcEvent) => void,
  ) {}

  async close(): Promise<void> {}
}
