// Changes one place in a YAML text, and leaves the other characters alone. The library would print all of it anew.
import { isDeepStrictEqual } from 'node:util'
import { isAlias, isCollection, isMap, isScalar, isSeq, stringify, type ParsedNode } from 'yaml'
import { escaped, UNSAFE } from '../../shared/terminal-text.ts'
import { UserError } from '../../shared/errors.ts'
import { isObject, type Span } from '../../shared/json-text.ts'
import { isMergeKey, readTree, type Tree, type Value } from './yaml-tree.ts'

type Path = (string | number)[]

const splice = (text: string, start: number, end: number, insert = '') =>
  text.slice(0, start) + insert + text.slice(end)
const lineStart = (text: string, at: number) => (at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1)
const columnOf = (text: string, at: number) => at - lineStart(text, at)
const isFlow = (node: unknown) => isCollection(node) && node.flow === true

/** Just after the line on which a value ends. */
function lineEnd(text: string, end: number): number {
  const at = text.indexOf('\n', end - 1)
  return at < 0 ? text.length : at + 1
}

/** Where the last thing written in a node ends. Its own range may take in the comments after it. */
function contentEnd(node: ParsedNode): number {
  const last = isMap(node)
    ? (node.items.at(-1)?.value ?? node.items.at(-1)?.key)
    : isSeq(node)
      ? node.items.at(-1)
      : undefined
  return last && !isFlow(node) ? contentEnd(last) : node.range[1]
}

function flowText(value: Value): string {
  if (value.kind === 'list') return `[${value.items.map(flowText).join(', ')}]`
  if (value.kind === 'map')
    return `{ ${[...value.entries].map(([key, entry]) => `${JSON.stringify(key)}: ${flowText(entry.value)}`).join(', ')} }`
  return value.kind === 'string' ? JSON.stringify(value.text) : value.kind === 'null' ? 'null' : value.text
}

/** For comparing. Maps have no prototype, since a tool may be called `__proto__`. */
function plain(value: Value): unknown {
  if (value.kind === 'list') return value.items.map(plain)
  if (value.kind === 'map')
    return Object.assign(
      Object.create(null),
      Object.fromEntries([...value.entries].map(([key, entry]) => [key, plain(entry.value)])),
    )
  return value.kind === 'string' ? value.text : value.kind === 'null' ? null : Symbol.for(value.text)
}

/** The nodes from `node` down to its member, through any merge keys. It stops early at an alias. */
function stepInto(node: ParsedNode, step: string | number, tree: Tree): ParsedNode[] | undefined {
  if (isAlias(node)) {
    const value = tree.aliases.find(({ alias }) => alias.start === node.range[0])?.value
    return value?.kind === 'list' || (value?.kind === 'map' && value.entries.has(String(step)))
      ? []
      : undefined
  }
  if (isSeq(node) && typeof step === 'number') return node.items.slice(step, step + 1)
  const own =
    isMap(node) && node.items.find(({ key }) => isScalar(key) && !isMergeKey(key) && key.source === step)
  if (own) return own.value ? [own.value] : undefined
  const sources = isMap(node)
    ? node.items.flatMap(({ key, value }) => (isMergeKey(key) && value) || [])
    : isSeq(node)
      ? node.items
      : []
  for (const source of sources) {
    const rest = stepInto(source, step, tree)
    if (rest) return [source, ...rest]
  }
  return undefined
}

/**
 * Follows a path as far as it exists. Whatever is shared along it is written out first, so that a change there
 * changes nothing else. With `isRemoved`, so is whatever is shared inside its end.
 */
function reach(
  text: string,
  path: Path,
  isRemoved: boolean,
): { text: string; trail: ParsedNode[]; rest: Path } {
  const tree = readTree(text)
  const trail = tree.contents ? [tree.contents] : []
  const rest = [...path]
  for (const step of path) {
    const last = trail.at(-1)
    const next = last && !isAlias(last) && stepInto(last, step, tree)
    if (!next) break
    trail.push(...next)
    rest.shift()
  }
  const [start = 0, end = 0] = (isRemoved && rest.length === 0 && trail.at(-1)?.range) || []
  const isInside = (at: number) => at >= start && at < end
  const shared = tree.aliases.filter(
    ({ alias, target }) =>
      !isInside(alias.start) &&
      (trail.includes(target) ||
        isInside(target.range[0]) ||
        trail.some((node) => isAlias(node) && node.range[0] === alias.start)),
  )
  if (shared.length === 0) return { text, trail, rest }
  const written = shared.reduceRight(
    (result, { alias, value }) => splice(result, alias.start, alias.end, flowText(value)),
    text,
  )
  return reach(written, path, isRemoved)
}

/** YAML parsers refuse these, as they do control characters, and JSON has no escape for them. */
const UNPRINTABLE = /[\ufeff\ufffe\uffff]/g
const printable = (text: string) => text.replaceAll(UNSAFE, escaped).replaceAll(UNPRINTABLE, escaped)

/** A string on one line, quoted unless it is a simple phrase. */
export const yamlString = (text: string): string =>
  /^[a-z_]([\w ./-]*\w)?$/i.test(text) && stringify(text, { version: '1.1', lineWidth: 0 }) === `${text}\n`
    ? text
    : printable(JSON.stringify(text))

type Addition = string | Addition[] | { [key: string]: Addition }

function inline(value: Addition): string {
  if (typeof value === 'string') return yamlString(value)
  return Array.isArray(value) ? `[${inlineMembers(value)}]` : `{ ${inlineMembers(value)} }`
}

const inlineMembers = (value: Exclude<Addition, string>): string =>
  (Array.isArray(value)
    ? value.map(inline)
    : Object.entries(value).map(([key, item]) => `${yamlString(key)}: ${inline(item)}`)
  ).join(', ')

function blockLines(value: Addition): string[] {
  if (typeof value === 'string') return [yamlString(value)]
  if (Array.isArray(value))
    return value.flatMap((item) => blockLines(item).map((line, at) => (at === 0 ? '- ' : '  ') + line))
  return Object.entries(value).flatMap(([key, item]) =>
    typeof item === 'string'
      ? `${yamlString(key)}: ${yamlString(item)}`
      : [`${yamlString(key)}:`, ...blockLines(item).map((line) => `  ${line}`)],
  )
}

function withLines(text: string, at: number, indent: number, addition: Addition): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n'
  const lines = blockLines(addition).map((line) => ' '.repeat(indent) + line + newline)
  return splice(text, at, at, (text[at - 1] === '\n' ? '' : newline) + lines.join(''))
}

function added(
  text: string,
  node: ParsedNode,
  parent: ParsedNode | undefined,
  addition: Exclude<Addition, string>,
): string {
  const [start, end] = node.range
  const last = isMap(node)
    ? (node.items.at(-1)?.value ?? node.items.at(-1)?.key)
    : isSeq(node)
      ? node.items.at(-1)
      : undefined
  if (last && isFlow(node)) return splice(text, last.range[1], last.range[1], `, ${inlineMembers(addition)}`)
  if (last) return withLines(text, lineEnd(text, contentEnd(node)), columnOf(text, start), addition)
  // It is null, `[]` or `{}`.
  const isOnOneLine = !text.slice(start, end).includes('\n')
  if (!isOnOneLine) return splice(text, start + 1, start + 1, inlineMembers(addition))
  if (!parent || isFlow(parent))
    return splice(text, start, end, (start === end ? ' ' : '') + inline(addition))
  const from = start === end ? start : text.slice(0, start).replace(/ +$/, '').length
  const emptied = splice(text, from, end)
  return withLines(emptied, lineEnd(emptied, from + 1), columnOf(text, parent.range[0]) + 2, addition)
}

function removed(text: string, list: ParsedNode, item: ParsedNode): string {
  const items = isSeq(list) ? list.items : []
  const before = items[items.indexOf(item) - 1]
  const after = before ? contentEnd(before) : list.range[0]
  // The item's anchor or dash lies before its range, among spaces and comments.
  const gap = text.slice(after, item.range[0]).replaceAll(/#.*/g, (comment) => ' '.repeat(comment.length))
  if (isFlow(list)) {
    const comma = /^(?:\s|#.*\n)*,/.exec(text.slice(item.range[1]))?.[0].length ?? 0
    const start = after + (gap + '.').search(/[^\s,[]/)
    return splice(
      splice(text, item.range[1] + Math.max(0, comma - 1), item.range[1] + comma),
      start,
      item.range[1],
    )
  }
  const dash = after + gap.indexOf('-')
  const span: Span = { start: lineStart(text, dash), end: lineEnd(text, contentEnd(item)) }
  const rest = splice(text, span.start, span.end)
  if (items.length > 1) return rest
  // A list with no items must say so after its key, ahead of any comment there.
  const colon = /:( +&\S+)?(?=(?:[ \t]+#.*|[ \t]*)\r?\n(?:[ \t]*(?:#.*)?\r?\n)*$)/.exec(
    rest.slice(0, span.start).replaceAll(/(?<=^|\s)#.*/g, (comment) => ' '.repeat(comment.length)),
  )
  return colon ? splice(rest, colon.index + colon[0].length, colon.index + colon[0].length, ' []') : rest
}

/** Gives `after` only if it means what `before` does with the change made to the list at `path`. */
function checked(before: string, after: string, path: Path, change: (list: unknown[]) => unknown[]): string {
  const changed = (value: unknown, [step, ...rest]: Path): unknown => {
    if (step === undefined) return change(Array.isArray(value) ? value : [])
    if (Array.isArray(value))
      return value.map((item: unknown, at) => (at === step ? changed(item, rest) : item))
    const map = isObject(value) ? value : Object.create(null)
    return Object.assign(Object.create(null), map, { [step]: changed(map[step], rest) })
  }
  const { root, faults } = readTree(after)
  if (faults.length === 0 && isDeepStrictEqual(plain(root), changed(plain(readTree(before).root), path)))
    return after
  throw new UserError('The policy is laid out in a way that Sluice cannot change safely. Edit it by hand.')
}

/** Adds an item to the end of the list at `path`, making the list and the maps above it if need be. */
export function withItem(source: string, path: Path, item: Addition): string {
  const { text, trail, rest } = reach(source, path, false)
  const addition = rest.reduceRight<Exclude<Addition, string>>((inner, key) => ({ [key]: inner }), [item])
  const node = trail.at(-1)
  const result = node ? added(text, node, trail.at(-2), addition) : text
  return checked(source, result, path, (list) => [...list, plain(readTree(inline(item)).root)])
}

export function withoutItem(source: string, path: Path, index: number): string {
  const { text, trail } = reach(source, [...path, index], true)
  const [list, item] = trail.slice(-2)
  return checked(source, list && item ? removed(text, list, item) : text, path, (items) =>
    items.toSpliced(index, 1),
  )
}
