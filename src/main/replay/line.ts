// A line is a replay's way to a server: the live session, or a fresh copy.
import { textAt } from '../../shared/json-text.ts'
import { inject } from '../control/client.ts'

export interface Reply {
  /** For a subscription, its acknowledgement. */
  text: string
  /** Sluice gave it in the server's stead, as with a policy's refusal. */
  isOwn: boolean
}

export interface Asking {
  /** Cancels the request. */
  signal: AbortSignal
  /** The recorded call, whose answers to the server's requests apply. */
  call: number | null
  /** Takes the id under which it is recorded, as JSON text. */
  onRecorded(id: string): void
  /** Says when the time is the server's, and not that of a person who is asked. */
  onClock(isRunning: boolean): void
}

export interface Line {
  /** The session in which it is recorded. */
  readonly session: string
  /** Why nothing more can be sent. */
  readonly failure: string | undefined
  ask(request: string, asking: Asking): Promise<Reply>
  tell(notification: string): void
  /** Resolves when nothing of it is left. */
  close(): Promise<void>
}

/** These would change the session under its client. */
export const NOT_FOR_LIVE = new Set([
  'initialize',
  'logging/setLevel',
  'resources/subscribe',
  'resources/unsubscribe',
  'subscriptions/listen',
])

export const liveLine = (home: string, session: string): Line => ({
  session,
  failure: undefined,
  async ask(text, asking) {
    asking.onClock(true)
    const { request, response, isOwn } = await inject(home, session, text, { signal: asking.signal })
    asking.onRecorded(textAt(request, ['id']) ?? '')
    return { text: response, isOwn }
  },
  // The client is there to speak for itself.
  tell() {},
  close: () => Promise.resolve(),
})
