import { z } from 'zod'
import { api, type Handlers, type Method } from '../../shared/api.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { RpcReply } from '../../shared/rpc.ts'

const envelope = z.object({ id: z.number(), method: z.string(), input: z.unknown() })

const isMethod = (name: string): name is Method => Object.hasOwn(api, name)

/** Checks a request from outside and runs its handler. Never rejects: a failure is a reply too. */
export async function dispatch(handlers: Partial<Handlers>, request: unknown): Promise<RpcReply> {
  const { id = 0, method = '', input } = envelope.safeParse(request).data ?? {}
  try {
    const handler = isMethod(method) && (handlers[method] as ((input: unknown) => unknown) | undefined)
    if (!handler) throw new UserError(`The API has no call "${method}".`, 'usage')
    const checked = api[method].input.safeParse(input ?? {})
    if (!checked.success)
      throw new UserError(`Bad input for ${method}: ${z.prettifyError(checked.error)}`, 'usage')
    return { id, output: await handler(checked.data) }
  } catch (error) {
    return {
      id,
      error: { code: error instanceof UserError ? error.code : 'failed', message: messageOf(error) },
    }
  }
}
