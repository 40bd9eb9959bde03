// What all the clients of one served mock share: its entries, its introduction and the count of what happened.
import { fieldsOf, withFields } from '../../shared/json-fields.ts'
import type { JsonObject } from '../../shared/json-text.ts'
import { tryParse } from '../../shared/json-text.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { objectOr } from '../protocol/message.ts'
import { Matcher } from './match.ts'
import { titleOf, type Entry, type Mock } from './model.ts'

const MOST_LISTED_MISSES = 1000
const CAPABILITY_OF = new Map([
  ['tools', 'tools'],
  ['prompts', 'prompts'],
  ['resources', 'resources'],
  ['completion', 'completions'],
])

export interface Report {
  replayed: number
  generated: number
  /** With those that were forwarded. */
  missed: number
  forwarded: number
  unused: number
  misses: { call: string; message: string; forwarded: boolean }[]
  unusedEntries: { call: string; line: number | null }[]
}

export class StandIn {
  readonly mock: Mock
  readonly matcher: Matcher
  /** The server's name and version, as JSON text. */
  readonly info: string
  readonly #used = new Set<Entry>()
  readonly #counts = { replayed: 0, generated: 0, missed: 0, forwarded: 0 }
  readonly #misses: Report['misses'] = []
  readonly #onMiss: (message: string) => void

  constructor(mock: Mock, onMiss: (message: string) => void = () => {}) {
    this.mock = mock
    this.matcher = new Matcher(mock.entries)
    this.#onMiss = onMiss
    const { name = mock.name, version = '0' } = objectOr(tryParse(mock.server.info ?? ''))
    // Typed by hand, `version: 1.0` is a number, which clients refuse.
    const digits = typeof version === 'number' ? fieldsOf(mock.server.info).get('version') : undefined
    this.info = withFields(mock.server.info, {
      name: JSON.stringify(name),
      version: JSON.stringify(digits ?? version),
    })
  }

  /** Those in the file, and any that its entries need. */
  capabilities(isModern: boolean): JsonObject {
    const declared = { ...objectOr(tryParse(this.mock.server.capabilities ?? '')) }
    for (const { method } of this.mock.entries) {
      const needed = CAPABILITY_OF.get(method.split('/')[0] ?? '')
      if (needed) declared[needed] ??= {}
    }
    if (isModern) delete declared.tasks
    return declared
  }

  get instructions(): string | undefined {
    return this.mock.server.instructions
  }

  noteReplayed(entry: Entry): void {
    this.#counts.replayed++
    this.#used.add(entry)
  }

  noteGenerated(): void {
    this.#counts.generated++
  }

  /** Gives the explanation. */
  noteMissed(method: string, params: string, forwarded: boolean): string {
    const message = this.matcher.explainMiss(method, params)
    this.#counts.missed++
    this.#counts.forwarded += Number(forwarded)
    if (this.#misses.length < MOST_LISTED_MISSES)
      this.#misses.push({ call: maskSecrets(titleOf({ method, params })), message, forwarded })
    this.#onMiss(forwarded ? `${message} It goes to the real server.` : message)
    return message
  }

  report(): Report {
    const unusedEntries = this.mock.entries
      .filter((entry) => !this.#used.has(entry))
      .map((entry) => ({ call: maskSecrets(titleOf(entry)), line: entry.line ?? null }))
    return { ...this.#counts, unused: unusedEntries.length, misses: this.#misses, unusedEntries }
  }
}
