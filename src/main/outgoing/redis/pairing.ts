// Tells which of a real server's frames answers which command, and which came unasked.
import { errorIn } from '../../../shared/outgoing/labels.ts'
import type { Reply } from '../../../shared/outgoing/redis.ts'
import { Queue } from '../queue.ts'
import type { Frame } from './reader.ts'
import { changesSubscriptions, Muting, Session } from './session.ts'
import { isObject, itemsIn, keyword, verbOf, type Command } from './values.ts'

const MONITORED = /^\d+\.\d+ \[/

export interface Asked {
  command: Command
  cutFromBytes?: number
  /**
   * Told while the session is as the command found it, but for its subscriptions. There is no frame if replies are
   * off, and of several confirmations it is the last.
   */
  answered(frame: Frame | undefined): void
}

export class Pairing {
  readonly session = new Session()
  readonly #muting = new Muting()
  readonly #waiting = new Queue<{ asked: Asked; isAnswered: boolean; confirmations?: number }>()

  send(asked: Asked): void {
    this.#waiting.push({ asked, isAnswered: this.#muting.isAnswered(asked.command) })
    this.#passUnanswered()
  }

  /** Gives the items of a push that answers nothing, such as a published message. */
  receive(frame: Frame): Reply[] | undefined {
    const { session } = this
    const value = isObject(frame.value) && 'attributes' in frame.value ? frame.value.value : frame.value
    const items = itemsIn(value)
    const kind = keyword(items[0])
    const head = this.#waiting.first
    if (head && kind === verbOf(head.asked.command) && changesSubscriptions(head.asked.command)) {
      head.confirmations ??= session.subscribe(head.asked.command).length
      if (--head.confirmations === 0) this.#settle(frame)
    } else if (isObject(value) && 'push' in value) return items
    else if (session.version === 2 && session.isSubscriber && kind !== '' && kind !== 'PONG') return items
    else if (session.isMonitor && isObject(value) && 'status' in value && MONITORED.test(value.status))
      return []
    else if (head) this.#settle(frame)
    else return []
    this.#passUnanswered()
    return undefined
  }

  /** Gives the commands that were never answered. */
  end(): Asked[] {
    const left: Asked[] = []
    for (let each = this.#waiting.shift(); each; each = this.#waiting.shift()) left.push(each.asked)
    return left
  }

  #passUnanswered(): void {
    while (this.#waiting.first?.isAnswered === false) this.#settle(undefined)
  }

  #settle(frame: Frame | undefined): void {
    const asked = this.#waiting.shift()?.asked
    if (!asked) return
    asked.answered(frame)
    this.session.follow(asked.command, {
      failed: errorIn(frame?.value) !== undefined,
      ran: Array.isArray(frame?.value),
      cutFromBytes: asked.cutFromBytes,
    })
  }
}
