// YAML as a tree with aliases and merge keys resolved, which remembers where each value was written.
import { isAlias, isMap, isNode, isScalar, isSeq, parseDocument } from 'yaml'
import type { Alias, ParsedNode, Scalar, YAMLMap } from 'yaml'
import { messageOf } from '../../shared/errors.ts'
import { formatBytes } from '../../shared/format.ts'
import type { Span } from '../../shared/json-text.ts'
import { isStackOverflow } from '../system/nesting.ts'

export interface Entry {
  key: Span
  value: Value
}

export type Value = Span & {
  /** How much it holds once its aliases are written out, a long text counting as many values, and how deeply. */
  size: number
  depth: number
  hasAnchor: boolean
} & (
    | { kind: 'null' | 'string' | 'boolean'; text: string }
    /** `digits` is decimal, however it was written. */
    | { kind: 'number'; text: string; digits: string }
    | { kind: 'list'; items: Value[] }
    | { kind: 'map'; entries: Map<string, Entry> }
  )

export interface Fault extends Span {
  message: string
}

export interface Tree {
  root: Value
  /** The library's nodes, for editing the text. */
  contents: ParsedNode | null
  aliases: { alias: Span; target: ParsedNode; value: Value }[]
  faults: Fault[]
}

export const DEEPEST = 40
const MOST_ALIASED_VALUES = 100_000
const MOST_CHARACTERS = 128_000_000
const TOO_DEEP = `values are nested more than ${DEEPEST} deep`

const spanOf = (node: unknown, otherwise: Span): Span =>
  isNode(node) && node.range ? { start: node.range[0], end: node.range[1] } : otherwise

const leaf = ({ start, end }: Span) => ({
  start,
  end,
  size: 1 + (end - start) / 50,
  depth: 0,
  hasAnchor: false,
})
const nullAt = (span: Span): Value => ({ ...leaf(span), kind: 'null', text: '' })

export const isMergeKey = (key: unknown): boolean =>
  isScalar(key) && key.type === 'PLAIN' && key.source === '<<'

/** The library rounds numbers, and reads neither `1_000` nor `0b11` as one, which Go does. */
function digitsOf(text: string): string | undefined {
  if (!/^[+-]?\.?\d/.test(text)) return undefined
  const bare = text.replaceAll('_', '')
  const [, sign, whole] = /^([+-]?)(\d+|0x[\da-f]+|0o[0-7]+|0b[01]+)$/i.exec(bare) ?? []
  if (whole) return String(sign === '-' ? -BigInt(whole) : BigInt(whole))
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(bare) ? bare : undefined
}

function scalarValue(node: Scalar, span: Span): Value {
  const text = node.source ?? String(node.value)
  if (node.value === null) return { ...leaf(span), kind: 'null', text }
  if (typeof node.value === 'boolean') return { ...leaf(span), kind: 'boolean', text }
  const mayBeNumber = typeof node.value === 'number' || (node.type === 'PLAIN' && !node.tag)
  const digits = mayBeNumber ? digitsOf(text) : undefined
  return digits ? { ...leaf(span), kind: 'number', text, digits } : { ...leaf(span), kind: 'string', text }
}

class Resolver {
  readonly aliases: Tree['aliases'] = []
  readonly faults: Fault[] = []
  /** One that has no value yet is still being read. */
  readonly #anchors = new Map<string, { node: ParsedNode; value?: Value }>()
  #aliasedValues = 0

  #fail(span: Span, message: string): Value {
    this.faults.push({ start: span.start, end: span.end, message })
    return nullAt(span)
  }

  resolve(node: ParsedNode | null, near: Span): Value {
    const span = spanOf(node, near)
    if (isAlias(node)) return this.#follow(node, span)
    if (!node) return nullAt(span)
    const anchor: { node: ParsedNode; value?: Value } = { node }
    if (node.anchor) this.#anchors.set(node.anchor, anchor)
    let value: Value
    if (isMap(node)) {
      const entries = this.#entries(node, span)
      const children = [...entries.values()].flatMap(({ key, value: child }) => [nullAt(key), child])
      value = { ...around(span, children), kind: 'map', entries }
    } else if (isSeq(node)) {
      const items = node.items.map((item) => this.resolve(item, span))
      value = { ...around(span, items), kind: 'list', items }
    } else value = scalarValue(node, span)
    if (value.depth > DEEPEST) value = this.#fail(span, TOO_DEEP)
    if (node.anchor) value.hasAnchor = true
    anchor.value = value
    return value
  }

  #follow({ source }: Alias, span: Span): Value {
    const { node, value } = this.#anchors.get(source) ?? {}
    if (!node) return this.#fail(span, `the alias *${source} has no anchor &${source} above it`)
    if (!value) return this.#fail(span, `the alias *${source} is inside its own anchor`)
    if (this.#aliasedValues > MOST_ALIASED_VALUES) return nullAt(span)
    this.#aliasedValues += value.size
    if (this.#aliasedValues > MOST_ALIASED_VALUES)
      return this.#fail(
        span,
        `aliases expand to too much (over ${MOST_ALIASED_VALUES} values); use fewer of them`,
      )
    this.aliases.push({ alias: span, target: node, value })
    return value
  }

  #entries(node: YAMLMap.Parsed, span: Span): Map<string, Entry> {
    const entries = new Map<string, Entry>()
    const merged: Value[][] = []
    for (const pair of node.items) {
      const key = spanOf(pair.key, span)
      const name = this.resolve(pair.key, span)
      const value = this.resolve(pair.value, key)
      if (isMergeKey(pair.key)) merged.push(value.kind === 'list' ? value.items : [value])
      else if (!('text' in name)) this.#fail(key, 'a key must be a name, not a list or a map')
      else if (entries.has(name.text)) this.#fail(key, `the key ${JSON.stringify(name.text)} is given twice`)
      else entries.set(name.text, { key, value })
    }
    for (const source of merged.flat()) {
      if (source.kind !== 'map') this.#fail(source, '"<<" takes a map or a list of maps')
      else for (const [name, entry] of source.entries) if (!entries.has(name)) entries.set(name, entry)
    }
    return entries
  }
}

function around(span: Span, children: Value[]) {
  return {
    ...span,
    size: children.reduce((sum, child) => sum + child.size, 1),
    depth: children.reduce((most, child) => Math.max(most, child.depth), 0) + 1,
    hasAnchor: children.some((child) => child.hasAnchor),
  }
}

/** Without a byte order mark, and with LF for a lone CR, which the library takes for no line break. */
export const normalised = (text: string): string => text.replace(/^\uFEFF/, '').replaceAll(/\r(?!\n)/g, '\n')

/** Common causes of syntax errors, for which the library's own messages point elsewhere. */
const SLIPS: [RegExp, string][] = [
  [/\*(?<=^ *\*) *:/m, 'write "*" in quotes'],
  [/^ *\t[ \t]*[^\s#]/m, 'YAML is indented with spaces, not tabs'],
  [/\u00a0(?<=(?:^ *|:|-)\u00a0)/m, 'this is a no-break space; type an ordinary one'],
  [/^```/m, 'remove the Markdown fences around it'],
]

/** `root` means nothing if there are faults. */
export function readTree(text: string, what = 'policy'): Tree {
  const top = { start: 0, end: 0 }
  const failed = (faults: Fault[]) => ({ root: nullAt(top), contents: null, aliases: [], faults })
  if (text.length > MOST_CHARACTERS)
    return failed([{ ...top, message: `a ${what} may have ${formatBytes(MOST_CHARACTERS)} at most` }])
  try {
    const { contents, errors, warnings } = parseDocument(text, {
      schema: 'core',
      merge: false,
      resolveKnownTags: false,
      uniqueKeys: false,
      prettyErrors: false,
    })
    const overflow = errors.find(({ code }) => code === 'RESOURCE_EXHAUSTION')
    if (overflow) return failed([{ start: overflow.pos[0], end: overflow.pos[0], message: TOO_DEEP }])
    for (const [pattern, message] of errors.length > 0 ? SLIPS : []) {
      const start = text.search(pattern)
      if (start >= 0) return failed([{ start, end: start + 1, message }])
    }
    const faults = [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')].map(
      ({ pos: [start, end], code, message }) => ({
        start,
        end,
        message:
          code === 'MULTIPLE_DOCS'
            ? `a ${what} is one YAML document, and a second begins here`
            : `invalid YAML: ${message}`,
      }),
    )
    if (faults.length > 0) return failed(faults)
    const resolver = new Resolver()
    const root = resolver.resolve(contents, top)
    return { root, contents, aliases: resolver.aliases, faults: resolver.faults }
  } catch (error) {
    return failed([
      { ...top, message: isStackOverflow(error) ? TOO_DEEP : `invalid YAML: ${messageOf(error)}` },
    ])
  }
}
