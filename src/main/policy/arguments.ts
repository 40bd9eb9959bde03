// A call's arguments, read only as far as the rules ask, and each part once.
import { membersOf, tryParse, type Member } from '../../shared/json-text.ts'
import { decimalOf, goFloatText, type Decimal } from './decimal.ts'
import { DEEPEST } from './yaml-tree.ts'

/** Through lower case first, so that the Kelvin sign meets K and the long s meets S, as they do in Go. */
const fold = (key: string) => key.toLowerCase().toUpperCase()

export type Path = { key: string; folded: string }[]

/** From `args.a.b`. */
export const pathOf = (text: string): Path =>
  text
    .split('.')
    .slice(1)
    .map((key) => ({ key, folded: fold(key) }))

/** A key is unclear if it is repeated or also spelt in another case: servers differ on which they would read. */
export type Found = Argument | 'missing' | 'unclear'

export const goListText = (items: string[]): string => `[${items.join(' ')}]`

export const goMapText = (entries: [string, string][]): string =>
  `map[${entries
    .toSorted(([a], [b]) => Buffer.compare(Buffer.from(a), Buffer.from(b)))
    .map(([key, value]) => `${key}:${value}`)
    .join(' ')}]`

const KINDS = { '"': 'string', '{': 'map', '[': 'list', t: 'boolean', f: 'boolean', n: 'null' } as const

/** One JSON value. */
export class Argument {
  readonly kind: (typeof KINDS)[keyof typeof KINDS] | 'number'
  readonly #json: string
  readonly #depth: number
  #number: Decimal | undefined
  #items: Argument[] | undefined
  #text: string | undefined
  #children: Map<string, { key: Member['key']; value: Argument } | 'unclear'> | undefined

  constructor(json: string, depth = 0) {
    this.#json = json
    this.#depth = depth
    this.kind = KINDS[json.charAt(0) as keyof typeof KINDS] ?? 'number'
  }

  get number(): Decimal {
    return (this.#number ??= decimalOf(this.#json))
  }

  /** As Go prints it, which for a string is the string. */
  get text(): string {
    return (this.#text ??= this.#print())
  }

  get items(): Argument[] {
    return (this.#items ??= membersOf(this.#json).map((member) => this.#child(member)))
  }

  at(path: Path, from = 0): Found {
    const step = path[from]
    if (!step) return this
    if (this.kind !== 'map') return 'missing'
    const child = (this.#children ??= this.#index()).get(step.folded)
    if (!child) return 'missing'
    return child === 'unclear' || child.key !== step.key ? 'unclear' : child.value.at(path, from + 1)
  }

  #child({ start, end }: Member): Argument {
    return new Argument(this.#json.slice(start, end), this.#depth + 1)
  }

  #index() {
    const children = new Map<string, { key: Member['key']; value: Argument } | 'unclear'>()
    for (const member of membersOf(this.#json)) {
      const folded = fold(String(member.key))
      children.set(folded, children.has(folded) ? 'unclear' : { key: member.key, value: this.#child(member) })
    }
    return children
  }

  #print(): string {
    const json = this.#json
    if (this.kind === 'string') return json.includes('\\') ? String(tryParse(json)) : json.slice(1, -1)
    if (this.kind === 'number') return goFloatText(this.number)
    if (this.kind === 'null') return '<nil>'
    // No value in a policy is nested so deeply, so the rest cannot make the two equal.
    if (this.kind === 'boolean' || this.#depth > 2 * DEEPEST) return json
    if (this.kind === 'list') return goListText(this.items.map((item) => item.text))
    const members = new Map(membersOf(json).map((member) => [String(member.key), this.#child(member).text]))
    return goMapText([...members])
  }
}
