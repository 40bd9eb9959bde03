// Two JSON texts laid out to be read side by side, with the line of each change.
import { maskSecrets } from '../secrets.ts'
import { describe, differences, MOST_CHANGES, type Difference, type JsonChange, type Mask } from './json.ts'
import { parsePath } from './paths.ts'
import { maskedText } from './shown.ts'
import { TreeReader, type Value } from './tree.ts'

export interface PlacedChange extends JsonChange {
  /** Counts from 1, in `before` if the value was removed and else in `after`. Null if that part is left out. */
  line: number | null
}

export interface DiffView {
  /** Keys sorted, JSON in text unfolded, ignored paths left out. */
  before: string
  after: string
  changes: PlacedChange[]
}

/** Of a longer text only the surroundings of the changes are laid out. */
const WHOLE_TEXT = 200_000
const NEIGHBOURS = 3
const LONGEST_VALUE = 20_000
const MOST_TEXT = 2_000_000

class Layout {
  readonly lines: string[] = []
  /** Where each changed value is. */
  readonly places = new Map<Value | undefined, number>()
  readonly #changed: Set<Value | undefined>
  readonly #changedSecrets: Set<Value | undefined>
  readonly #onTheWay = new Set<Value>()
  readonly #reveal: boolean
  readonly #isAbridged: boolean
  #room = MOST_TEXT

  constructor(root: Value, changed: (Value | undefined)[], secrets: (Value | undefined)[], options: Options) {
    this.#changed = new Set(changed)
    this.#changedSecrets = new Set(secrets)
    this.#reveal = options.reveal
    this.#isAbridged = options.isAbridged
    if (this.#isAbridged) this.#trace(root)
    if (!root.isIgnored) this.#write(root, '', '', '')
  }

  #trace(value: Value): boolean {
    let leadsToChange = this.#changed.has(value)
    for (const member of value.members) leadsToChange = this.#trace(member) || leadsToChange
    if (leadsToChange) this.#onTheWay.add(value)
    return leadsToChange
  }

  #add(line: string): void {
    this.#room -= line.length
    this.lines.push(line)
  }

  #write(value: Value, indent: string, label: string, comma: string): void {
    if (this.#changed.has(value)) this.places.set(value, this.lines.length + 1)
    const members = value.members.filter(({ isIgnored }) => !isIgnored)
    if (value.kind === 'scalar' || value.kind === 'whole') {
      const text = this.#reveal ? value.text : maskedText(value)
      const shown = text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}…"` : text
      const remark = this.#changedSecrets.has(value) ? ' // changed' : ''
      return this.#add(indent + label + shown.replaceAll(/[\r\n]/g, ' ') + comma + remark)
    }
    const [open, close] = value.kind === 'array' ? ['[', ']'] : ['{', '}']
    const remark = value.isInText ? ' // JSON in text' : ''
    if (members.length === 0) return this.#add(indent + label + open + close + comma + remark)
    this.#add(indent + label + open + remark)
    const inner = `${indent}  `
    let isSkipping = false
    for (const [index, member] of members.entries()) {
      const isShown = this.#room > 0 && this.#isWanted(members, index)
      if (isShown) this.#write(member, inner, this.#labelOf(member), index < members.length - 1 ? ',' : '')
      else if (!isSkipping) this.#add(`${inner}// …`)
      isSkipping = !isShown
    }
    this.#add(indent + close + comma)
  }

  #isWanted(members: Value[], index: number): boolean {
    if (!this.#isAbridged || members.length <= 10 * NEIGHBOURS || index < NEIGHBOURS) return true
    return members.slice(index - NEIGHBOURS, index + NEIGHBOURS + 1).some((each) => this.#onTheWay.has(each))
  }

  #labelOf({ key }: Value): string {
    return typeof key === 'number' ? '' : `${JSON.stringify(this.#reveal ? key : maskSecrets(key))}: `
  }
}

interface Options {
  reveal: boolean
  isAbridged: boolean
}

export function viewOfDiff(
  before: string,
  after: string,
  ignore: readonly string[],
  reveal = false,
  mask?: Mask,
): DiffView {
  const reader = new TreeReader(ignore.map(parsePath))
  const [earlier, later] = [reader.read(before), reader.read(after)]
  const found: (Difference & { change: JsonChange })[] = []
  for (const difference of differences(earlier, later))
    if (found.push({ ...difference, change: describe(difference, reveal, mask) }) === MOST_CHANGES) break

  const options = { reveal, isAbridged: Math.max(before.length, after.length) > WHOLE_TEXT }
  const secrets = found.filter(({ change }) => change.isSecret).map((each) => each.after)
  const left = new Layout(
    earlier,
    found.map((each) => each.before),
    [],
    options,
  )
  const right = new Layout(
    later,
    found.map((each) => each.after),
    secrets,
    options,
  )
  return {
    before: left.lines.join('\n'),
    after: right.lines.join('\n'),
    changes: found.map((each) => ({
      ...each.change,
      line: (each.after ? right.places.get(each.after) : left.places.get(each.before)) ?? null,
    })),
  }
}
