// One session's tools, held against the accepted definitions for a policy with `hide_changed_tools`.
import type { Item } from '../../shared/catalogue.ts'
import { messageOf } from '../../shared/errors.ts'
import { stringAt } from '../../shared/json-fields.ts'
import { baselineOf, withFirstSight, withWithheld, type Accepted } from '../catalogue/accepted.ts'
import { byName, compareItems } from '../catalogue/compare.ts'
import { itemsIn } from '../protocol/lists.ts'
import { readFrame, type Message, type Request } from '../protocol/message.ts'
import { messagesOf, UNREADABLE_LIST, type Frame } from '../proxy/stage.ts'
import type { Enforcer } from './enforcer.ts'

const LOOK_MS = 200
/** Above this, tools that the server no longer lists are judged by the file of accepted definitions alone. */
const MOST_REMEMBERED = 10_000
const UNCHECKED = 'cannot be checked against its accepted definition'
const CHANGED = 'has changed, and is hidden until a person accepts the change'
const NEW = 'is new, and is hidden until a person accepts it'
/** The key of a list of tools, however it is spelt. The list may begin on a later line. */
const TOOLS_KEY = /"(?:t|\\u0074)(?:o|\\u006f){2}(?:l|\\u006c)(?:s|\\u0073)"\s*(?:$|:\s*(?:\[|$))/i

/** Of a large result only the envelope is read. */
export const isPeekedAt = ({ text }: Message, { bytes }: Frame): boolean => text.length < bytes.length / 4

/** A key may be spelt with escapes. */
export const mayNameTools = ({ bytes }: Frame): boolean =>
  bytes.includes('"tools"') || bytes.includes('\\u00')

export class ChangedTools {
  readonly #enforcer: Enforcer
  readonly #source: string
  readonly #onListChanged: () => void
  /** As the server last listed them in this session. */
  readonly #listed = new Map<string, Item[]>()
  /** The names in the listing that is being read, which may repeat from one page to another. */
  readonly #paged = new Set<string>()
  /** Those that the client's list lacks. */
  readonly #hidden = new Set<string>()
  #isFirstSight = false
  /** A first sight could not be noted, so nothing would notice a later change. */
  #isUnnoted = false
  #baseline: { of: Accepted; tools: Map<string, Item[]> } | undefined
  #complaint = ''
  #timer: NodeJS.Timeout | undefined

  constructor(enforcer: Enforcer, source: string, onListChanged: () => void) {
    this.#enforcer = enforcer
    this.#source = source
    this.#onListChanged = onListChanged
  }

  get isWanted(): boolean {
    return this.#enforcer.layers.some(({ policy }) => policy.hidesChanged)
  }

  get #isEnforced(): boolean {
    return this.#enforcer.layers.some(({ policy }) => policy.hidesChanged && !policy.isShadow)
  }

  sawListRequest({ params }: Request): void {
    if (params.cursor) return
    if (this.#listed.size > MOST_REMEMBERED)
      for (const names of [this.#listed, this.#hidden])
        for (const name of names.keys()) if (!this.#paged.has(name)) names.delete(name)
    this.#paged.clear()
    this.#isFirstSight = this.isWanted && this.#read()?.baselines.length === 0
  }

  /** Takes a page of `tools/list` as it is recorded, and gives for each of its tools whether to hide it. */
  sawPage(answer: string): boolean[] {
    const page = itemsIn(answer, 'tools')
    for (const [name, items] of byName(page)) {
      this.#listed.set(name, this.#paged.has(name) ? [...(this.#listed.get(name) ?? []), ...items] : items)
      this.#paged.add(name)
    }
    if (!this.isWanted) return []
    this.#note(page)
    if (stringAt(answer, 'result', 'nextCursor') === null) this.#isFirstSight = false
    if (!this.#isEnforced) return []
    const accepted = this.#read()
    const before = this.#hidden.size
    for (const { name } of page) {
      if (this.#objection(name, accepted)) this.#hidden.add(name)
      else this.#hidden.delete(name)
    }
    if (this.#hidden.size > before)
      this.#enforcer.options.log.warn(
        'changed tools are hidden until they are accepted; see "sluice changes"',
      )
    if (this.#hidden.size > 0) this.#timer ??= setInterval(() => this.#look(), LOOK_MS).unref()
    return page.map(({ name }) => this.#hidden.has(name))
  }

  /** Some clients read what Sluice cannot, such as NaN or a message over several lines, and would see it unfiltered. */
  isUnreadableList(frame: Frame | undefined): boolean {
    if (!this.#isEnforced) return false
    if (!frame) return true
    const [message] = messagesOf(frame)
    if (message && !isPeekedAt(message, frame)) return false
    if (!mayNameTools(frame)) return false
    const text = frame.bytes.toString()
    if (!TOOLS_KEY.test(text) || readFrame(text).kind !== 'noise') return false
    this.#complain(UNREADABLE_LIST)
    return true
  }

  /** Why a tool may not be called, as the end of a sentence. */
  objectionTo(tool: string): string | undefined {
    return this.isWanted ? this.#objection(tool, this.#read()) : undefined
  }

  close(): void {
    clearInterval(this.#timer)
    this.#timer = undefined
  }

  #note(page: Item[]): void {
    const source = this.#source
    try {
      this.#enforcer.accepted.update((known) => {
        const isFirst = this.#isFirstSight || known.baselines.length === 0
        const accepted = isFirst ? withFirstSight(known, source, page) : known
        const changes = compareItems(baselineOf(accepted, source), page, false)
        return withWithheld(accepted, source, page, new Set(changes.map(({ name }) => name)))
      })
      this.#isUnnoted = false
    } catch (error) {
      this.#isUnnoted = true
      this.#complain(error)
    }
  }

  #objection(tool: string, accepted: Accepted | undefined): string | undefined {
    if (!accepted) return UNCHECKED
    if (accepted.baselines.length === 0) return this.#isUnnoted ? UNCHECKED : undefined
    if (this.#baseline?.of !== accepted)
      this.#baseline = { of: accepted, tools: byName(baselineOf(accepted, this.#source)) }
    const known = this.#baseline.tools.get(tool)
    if (!known) return NEW
    const listed = this.#listed.get(tool)
    const isChanged = listed
      ? compareItems(known, listed, false).length > 0
      : accepted.withheld.some(({ source, name }) => source === this.#source && name === tool)
    return isChanged ? CHANGED : undefined
  }

  #look(): void {
    const accepted = this.#read()
    const freed = [...this.#hidden].filter((name) => !this.#isEnforced || !this.#objection(name, accepted))
    for (const name of freed) this.#hidden.delete(name)
    if (this.#hidden.size === 0) this.close()
    if (freed.length > 0) this.#onListChanged()
  }

  #read(): Accepted | undefined {
    try {
      return this.#enforcer.accepted.read()
    } catch (error) {
      this.#complain(error)
      return undefined
    }
  }

  #complain(error: unknown): void {
    if (messageOf(error) !== this.#complaint) this.#enforcer.options.log.error(messageOf(error))
    this.#complaint = messageOf(error)
  }
}
