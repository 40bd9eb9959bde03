// Gives an entry a new value by small edits, so that its comments, spacing and spelling stay.
import { isDeepStrictEqual as same } from 'node:util'
import { isObject, type JsonObject, type Span } from '../../../shared/json-text.ts'
import { splice, type EntryChange, type Syntax, type Texts, type Tree } from './tree.ts'

const MOST_EDITS = 1000
/** A string of either language, or any one character. */
const TOKEN = /"""[^]*?"{3,5}|'''[^]*?'{3,5}|"(?:[^"\\]|\\.)*"|'[^']*'|[^]/y
const at = (offset: number): Span => ({ start: offset, end: offset })

/** Each method makes one edit and gives the new text, which is parsed again for the next. */
class Editor {
  readonly #syntax: Syntax
  readonly #text: string
  readonly #spellings: Map<unknown, string>

  constructor(syntax: Syntax, text: string, spellings: Map<unknown, string>) {
    this.#syntax = syntax
    this.#text = text
    this.#spellings = spellings
  }

  towards(tree: Tree, wanted: unknown): string {
    if (isObject(tree.value) && isObject(wanted)) return this.#inObject(tree, wanted)
    const inArray = Array.isArray(wanted) && this.#inArray(tree, wanted)
    if (inArray) return inArray
    return tree.literal ? splice(this.#text, tree.literal, this.#spell(wanted)) : this.#remove(tree)
  }

  #inObject(tree: Tree, wanted: JsonObject): string {
    const missing = Object.keys(wanted).filter((key) => !tree.members.has(key))
    const surplus = [...tree.members].filter(([key]) => !Object.hasOwn(wanted, key)).map(([, old]) => old)
    // A key that goes gives its place to one that comes: best with the same value, else with one of its kind.
    for (const isAlike of [same, isSameKind])
      for (const key of missing) {
        const old = surplus.find(({ value }) => isAlike(value, wanted[key]))
        if (old)
          return old.mentions.reduceRight(
            (text, { key: span }) => splice(text, span, this.#syntax.key(key)),
            this.#text,
          )
      }
    if (missing[0] !== undefined) return this.#add(tree, missing[0], wanted)
    if (surplus[0]) return this.#remove(surplus[0])
    const changed = [...tree.members].find(([key, { value }]) => !same(value, wanted[key]))
    return changed ? this.towards(changed[1], wanted[changed[0]]) : this.#text
  }

  /** Keeps the items at the end, which are the server's own arguments. */
  #inArray({ items }: Tree, wanted: unknown[]): string | undefined {
    const first = items[0]?.literal
    const extra = wanted.length - items.length
    if (!first || wanted.length === 0) return undefined
    if (extra < 0) return this.#removeListed(first)
    const separator = `,${this.#leadOf(first) || ' '}`
    if (extra > 0)
      return splice(
        this.#text,
        at(first.start),
        wanted
          .slice(0, extra)
          .map((item) => this.#spell(item) + separator)
          .join(''),
      )
    const index = items.findIndex(({ value }, place) => !same(value, wanted[place]))
    return items[index] && this.towards(items[index], wanted[index])
  }

  #add(tree: Tree, key: string, wanted: JsonObject): string {
    const text = this.#text
    const statement = this.#syntax.key(key) + this.#syntax.assign + this.#spell(wanted[key])
    const keys = Object.keys(wanted)
    const neighbour = [...keys.slice(0, keys.indexOf(key)).toReversed(), ...tree.members.keys()]
      .map((name) => tree.members.get(name)?.mentions.findLast(({ kind }) => kind !== 'table'))
      .find(Boolean)
    if (!neighbour) {
      if (tree.literal) return this.#addFirst(tree.literal, statement)
      return splice(text, at(this.#lineEnd(tree.mentions[0]?.start ?? 0)), this.#newline + statement)
    }
    const dotted = text.slice(neighbour.start, neighbour.key.start) + statement
    const lead = this.#leadOf(neighbour)
    const end = this.#lineEnd(neighbour.end)
    if (neighbour.kind === 'line') return splice(text, at(end), (lead || this.#newline) + dotted)
    const [remark, comma] = /^[ \t]*(,?)[ \t]*(?:\/\/|#).*/.exec(text.slice(neighbour.end, end)) ?? []
    // A comment at the end of the neighbour's line stays with it.
    if (lead && remark && (comma || text[this.#afterGap(end)] !== ','))
      return splice(text, { start: neighbour.end, end }, (comma ? '' : ',') + remark + lead + dotted + comma)
    return splice(text, at(neighbour.end), `,${lead || ' '}${dotted}`)
  }

  /** Between braces that are on different lines, it gets a line of its own. */
  #addFirst({ start, end }: Span, statement: string): string {
    const closing = this.#leadOf(at(end - 1))
    if (!closing) return splice(this.#text, at(start + 1), ` ${statement} `)
    const filled = this.#text.slice(0, end - 1).trimEnd().length
    const indent = closing.includes('\t') ? '\t' : '  '
    return splice(this.#text, { start: filled, end: end - 1 }, closing + indent + statement + closing)
  }

  #remove({ mentions }: Tree): string {
    const mention = mentions.at(-1)
    if (!mention) return this.#text
    if (mention.kind === 'listed') return this.#removeListed(mention)
    const start =
      mention.kind === 'table'
        ? this.#text.slice(0, mention.start).trimEnd().length
        : mention.start - this.#leadOf(mention).length
    // A comment after it stays, on a line of its own.
    const end = this.#lineEnd(mention.end)
    const hasComment = this.#text.slice(mention.end, end).trim() !== ''
    return splice(this.#text, hasComment ? mention : { start, end })
  }

  #removeListed(span: Span): string {
    const text = this.#text
    const next = this.#afterGap(span.end)
    if (text[next] === ',') {
      const rest = (text.slice(span.end, next) + text.slice(next + 1)).trimStart()
      const isLast = /^[\]}]/.test(rest)
      return isLast
        ? splice(text, { start: span.start - this.#leadOf(span).length, end: next + 1 })
        : text.slice(0, span.start) + rest
    }
    // The last of its list, so the comma before it goes.
    const comma = this.#commaBefore(span.start)
    const isAloneOnLine = this.#lineEnd(span.end) === span.end
    if (comma === undefined)
      return splice(text, { ...span, start: span.start - (isAloneOnLine ? this.#leadOf(span).length : 0) })
    const between = text.slice(comma + 1, span.start)
    return splice(
      text,
      { start: comma, end: span.end },
      between.trim() === '' || isAloneOnLine ? between.trimEnd() : between,
    )
  }

  #commaBefore(offset: number): number | undefined {
    for (let index = this.#afterGap(0); index < offset; index = this.#afterGap(TOKEN.lastIndex)) {
      if (this.#text[index] === ',' && this.#afterGap(index + 1) === offset) return index
      TOKEN.lastIndex = index
      TOKEN.test(this.#text)
    }
    return undefined
  }

  #afterGap(offset: number): number {
    const { gap } = this.#syntax
    gap.lastIndex = offset
    return offset + (gap.exec(this.#text)?.[0].length ?? 0)
  }

  /** The line break and indentation before something that starts its line. */
  #leadOf({ start }: Span): string {
    return /(?:\r\n?|\n)[ \t]*$/.exec(this.#text.slice(Math.max(0, start - 200), start))?.[0] ?? ''
  }

  #lineEnd(offset: number): number {
    return offset + this.#text.slice(offset).search(/[\r\n]|$/)
  }

  get #newline(): string {
    return /\r?\n/.exec(this.#text)?.[0] ?? '\n'
  }

  #spell(value: unknown): string {
    if (Array.isArray(value)) return `[${value.map((item) => this.#spell(item)).join(', ')}]`
    if (!isObject(value)) return this.#spellings.get(value) ?? JSON.stringify(value)
    const { assign } = this.#syntax
    const members = Object.entries(value).map(
      ([key, item]) => this.#syntax.key(key) + assign + this.#spell(item),
    )
    return members.length > 0 ? `{ ${members.join(', ')} }` : '{}'
  }
}

const isSameKind = (a: unknown, b: unknown) => typeof a === typeof b && Array.isArray(a) === Array.isArray(b)

/** How the entry writes its strings, so that one that moves keeps its quotes and escapes. */
function spellingsIn(text: string, { value, literal, members, items }: Tree): [unknown, string][] {
  if (typeof value === 'string' && literal) return [[value, text.slice(literal.start, literal.end)]]
  return [...items, ...members.values()].flatMap((child) => spellingsIn(text, child))
}

const extentOf = ({ literal, mentions }: Tree): Span =>
  literal ?? { start: mentions[0]?.start ?? 0, end: mentions.at(-1)?.end ?? 0 }

/** Leaves out the start and the end that both texts share, but never a part of the entry. */
export function textsOf(before: string, after: string, old: Span, changed: Span): Texts {
  let [head, tail] = [0, 0]
  while (head < Math.min(old.start, changed.start) && before[head] === after[head]) head++
  const room = Math.min(before.length - old.end, after.length - changed.end)
  while (tail < room && before.at(-1 - tail) === after.at(-1 - tail)) tail++
  return { before: before.slice(head, before.length - tail), after: after.slice(head, after.length - tail) }
}

export function rewrite(
  syntax: Syntax,
  original: string,
  { path, value, undo }: EntryChange,
): { text: string; texts: Texts } {
  const entryIn = (text: string) => {
    const entry = path.reduce<Tree | undefined>((tree, key) => tree?.members.get(key), syntax.parse(text))
    if (!entry) throw new Error('an entry is written in a way that Sluice cannot edit')
    return entry
  }
  let [text, entry] = [original, entryIn(original)]
  const extent = extentOf(entry)
  if (undo) {
    const start = text.lastIndexOf(undo.after, extent.start)
    const end = start + undo.after.length
    if (start >= 0 && end >= extent.end)
      return {
        text: splice(text, { start, end }, undo.before),
        texts: { before: undo.after, after: undo.before },
      }
  }
  const spellings = new Map(spellingsIn(text, entry))
  for (let edits = 0; !same(entry.value, value); edits++) {
    if (edits === MOST_EDITS) throw new Error('an entry is written in a way that Sluice cannot edit')
    text = new Editor(syntax, text, spellings).towards(entry, value)
    entry = entryIn(text)
  }
  return { text, texts: textsOf(original, text, extent, extentOf(entry)) }
}
