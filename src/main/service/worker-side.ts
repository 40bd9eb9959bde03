// The thread's end of an `ApiWorker`.
import { parentPort, workerData } from 'node:worker_threads'
import type { Handlers } from '../../shared/api.ts'
import type { RpcMessage, RpcRequest } from '../../shared/rpc.ts'
import { dispatch } from './dispatch.ts'

export const { home } = workerData as { home: string }

export const send = (message: RpcMessage | RpcRequest): void => parentPort?.postMessage(message)

interface Options {
  /** The thread ends once this is done and nothing else keeps it. */
  close?(): void | Promise<void>
  /** Called when the last running call is done, before its reply goes out. */
  rest?(): void
  /** Gets the host's events, and its replies to this thread's own calls. */
  receive?(message: RpcMessage): void
}

export function answerCalls(handlers: Partial<Handlers>, options: Options = {}): void {
  let running = 0
  async function answer(request: RpcRequest): Promise<void> {
    running++
    const reply = await dispatch(handlers, request)
    if (--running === 0) options.rest?.()
    send(reply)
  }
  parentPort?.on('message', (message: RpcMessage | RpcRequest | 'close') => {
    if (message === 'close') void Promise.resolve(options.close?.()).then(() => parentPort?.close())
    else if ('method' in message) void answer(message)
    else options.receive?.(message)
  })
}
