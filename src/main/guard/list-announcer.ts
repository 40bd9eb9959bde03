// Tells a client that the list of tools has changed, where its server has said that such news may come.
import { ACKNOWLEDGED, cancelledBy } from '../protocol/envelope.ts'
import { idAt, META_KEYS, objectOr, type Message } from '../protocol/message.ts'
import type { Emit } from '../proxy/stage.ts'

interface Listener {
  /** Of its `initialize` or `subscriptions/listen`. */
  id: string
  channel: number | undefined
  isSubscription: boolean
  isConfirmed: boolean
  emit: Emit
}

export class ListAnnouncer {
  #listeners: Listener[] = []

  sawFromClient(message: Message, channel: number | undefined, emit: Emit): void {
    const cancelled = cancelledBy(message)
    if (cancelled !== undefined) this.#drop(({ id, isSubscription }) => isSubscription && id === cancelled)
    if (message.kind !== 'request') return
    const isSubscription =
      message.method === 'subscriptions/listen' &&
      objectOr(message.params.notifications).toolsListChanged === true
    if (isSubscription || message.method === 'initialize')
      this.#listeners.push({ id: message.id, channel, isSubscription, isConfirmed: false, emit })
  }

  sawFromServer(message: Message, channel: number | undefined): void {
    if (message.kind === 'request' || this.#listeners.length === 0) return
    const isAcknowledgement = message.kind === 'notification' && message.method === ACKNOWLEDGED
    const id =
      message.kind === 'response'
        ? message.id
        : (cancelledBy(message) ??
          (isAcknowledgement && idAt(message, 'params', '_meta', META_KEYS.subscriptionId)))
    const listener = this.#listeners.find(
      (each) => each.id === id && (each.isSubscription ? each.channel === channel : !each.isConfirmed),
    )
    if (!listener) return
    const promise = listener.isSubscription
      ? isAcknowledgement && objectOr(objectOr(message.value.params).notifications).toolsListChanged
      : objectOr(objectOr(objectOr(message.value.result).capabilities).tools).listChanged
    if (promise === true) listener.isConfirmed = true
    else this.#drop((each) => each === listener)
  }

  hangUp(channel: number): void {
    this.#drop((listener) => listener.isSubscription && listener.channel === channel)
  }

  announce(): void {
    for (const { id, channel, isSubscription, isConfirmed, emit } of this.#listeners) {
      if (!isConfirmed) continue
      const params = isSubscription ? `,"params":{"_meta":{"${META_KEYS.subscriptionId}":${id}}}` : ''
      const bytes = Buffer.from(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"${params}}`)
      emit({ type: 'answer', bytes, channel: isSubscription ? channel : undefined })
    }
  }

  #drop(isOver: (listener: Listener) => boolean): void {
    this.#listeners = this.#listeners.filter((listener) => !isOver(listener))
  }
}
