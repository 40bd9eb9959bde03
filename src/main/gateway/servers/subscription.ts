// One `subscriptions/listen`, which is opened again when it ends.
import { setTimeout as sleep } from 'node:timers/promises'
import { objectOf } from '../../../shared/json-fields.ts'
import { textAt } from '../../../shared/json-text.ts'
import { Backoff } from '../../system/backoff.ts'
import type { Outcome } from './backend.ts'
import type { Sender } from './wire.ts'

export interface SubscriptionOptions {
  /** The `notifications` to ask for. */
  filter: string
  /** Ends it. */
  signal: AbortSignal
  send(params: string, sender: Sender): Promise<Outcome>
  /** It is open again, and something may have been missed. */
  onResumed(): void
}

/** Gives the part of the filter that the server accepted, or its refusal, after which it is not asked again. */
export function subscribe(options: SubscriptionOptions): Promise<Outcome> {
  const { filter, signal } = options
  return new Promise((resolve, reject) => {
    let wasOpen = false
    const onAcknowledged = (params: string) => {
      if (wasOpen) options.onResumed()
      wasOpen = true
      resolve({ result: textAt(params, ['notifications']) ?? '{}' })
    }
    const keepOpen = async () => {
      for (const backoff = new Backoff(); ;) {
        const ending = options.send(objectOf({ notifications: filter }), { signal, onAcknowledged })
        await ending.then(resolve, reject)
        if (!wasOpen) return
        await sleep(backoff.fail(performance.now()), undefined, { signal, ref: false })
      }
    }
    keepOpen().catch(reject)
  })
}
