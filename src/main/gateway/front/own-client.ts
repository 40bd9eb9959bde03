// The app's window as a client of the gateway, recorded like any other.
import { stringAt } from '../../../shared/json-fields.ts'
import { asLine } from '../../protocol/edit.ts'
import { bytesOf, cancellation } from '../../protocol/envelope.ts'
import { failure, initializeParams, INTERNAL_ERROR, messageText, outcomeOf } from '../../protocol/eras.ts'
import { startSession, type Facts, type ProxyContext, type Session } from '../../proxy/context.ts'
import { messagesOf } from '../../proxy/stage.ts'
import { VERSION } from '../../system/version.ts'
import { onAbort } from '../servers/attempts.ts'
import type { Outcome } from '../servers/backend.ts'
import type { Member } from './member.ts'
import type { GatewayTalk } from './talk.ts'

const STOPPED = 'The gateway was stopped.'

export interface GatewayClient {
  session: string
  servers: Pick<Member, 'name' | 'luaName' | 'tools'>[]
  /** Gives the tool result. Rejects when `signal` aborts. */
  execute(script: string, signal: AbortSignal): Promise<string>
  close(): Promise<void>
}

export function connectOwnClient(
  context: ProxyContext,
  facts: Facts,
  talkIn: (session: Session) => GatewayTalk,
): GatewayClient {
  const waiting = new Map<string, (outcome: Outcome) => void>()
  const session = startSession(context, facts, {
    client(frame) {
      for (const message of messagesOf(frame))
        if (message.kind === 'response')
          waiting.get(message.id)?.(outcomeOf(bytesOf(message, frame.bytes).toString()))
    },
    server: ({ bytes }) => talk.responder.push(asLine(bytes)),
  })
  const talk = talkIn(session)
  const send = (message: string | Buffer) => session.relay.receive('client', asLine(Buffer.from(message)))
  let count = 0
  let closing: Promise<void> | undefined

  function request(method: string, params: string, signal?: AbortSignal): Promise<string> {
    const id = String(++count)
    return new Promise<string>((resolve, reject) => {
      signal?.throwIfAborted()
      if (closing) throw new Error(STOPPED)
      const unlisten = onAbort(signal, () => {
        send(cancellation(id, 'Stopped in the window.'))
        reject(signal?.reason)
      })
      waiting.set(id, (outcome) => {
        unlisten()
        if ('result' in outcome) resolve(outcome.result)
        else reject(new Error(stringAt(outcome.error, 'message') ?? outcome.error))
      })
      send(messageText(id, method, params))
    }).finally(() => waiting.delete(id))
  }

  async function close(): Promise<void> {
    for (const settle of waiting.values()) settle(failure(INTERNAL_ERROR, STOPPED))
    await session.relay.close()
    await talk.close()
    session.recorder.end({ reason: 'closed', message: STOPPED })
  }

  const info = JSON.stringify({ name: 'Sluice', version: VERSION })
  const greeted = request('initialize', initializeParams(info, '{}')).then(
    () => send(messageText(undefined, 'notifications/initialized', '{}')),
    () => {},
  )
  return {
    session: session.recorder.id,
    servers: talk.members,
    async execute(script, signal) {
      await greeted
      const params = JSON.stringify({ name: 'execute', arguments: { script } })
      return request('tools/call', params, signal)
    },
    close: () => (closing ??= close()),
  }
}
