// JSON, with comments and trailing commas. A file may have many megabytes, so only an entry gets a syntax tree.
import type { Node, ParseError } from 'jsonc-parser'
import {
  isObject,
  membersOf,
  replaceTokens,
  tryParse,
  type Member,
  type Span,
} from '../../../shared/json-text.ts'
import { causeOf, jsonc, LENIENT } from '../../system/jsonc.ts'
import { withinDepth } from '../../system/nesting.ts'
import { rewrite } from './rewrite.ts'
import {
  newTree,
  splice,
  SyntaxFault,
  valueAt,
  withValue,
  type EntryChange,
  type Format,
  type Syntax,
  type Texts,
  type Tree,
} from './tree.ts'

const spanOf = ({ offset, length }: Node): Span => ({ start: offset, end: offset + length })

function treeOf(node: Node): Tree {
  const tree = newTree(node.value, spanOf(node))
  if (node.type === 'array') {
    tree.items = (node.children ?? []).map(treeOf)
    tree.value = tree.items.map(({ value }) => value)
  } else if (node.type === 'object') {
    for (const property of node.children ?? []) {
      const [key, value] = property.children ?? []
      if (!key || !value) continue
      const name = String(key.value)
      // Of a repeated key the last counts, and the others must not come to light when it is renamed.
      const mentions = tree.members.get(name)?.mentions ?? []
      const mention = { kind: 'listed', key: spanOf(key), start: key.offset, end: spanOf(value).end } as const
      mentions.push(mention)
      tree.members.set(name, { ...treeOf(value), mentions })
    }
    tree.value = Object.fromEntries([...tree.members].map(([name, { value }]) => [name, value]))
  }
  return tree
}

export const syntax: Syntax = {
  parse(text) {
    const root = jsonc().parseTree(text, [], LENIENT)
    return root ? treeOf(root) : newTree(undefined)
  },
  key: (name) => JSON.stringify(name),
  assign: ': ',
  gap: /(?:\s|\/\/[^\r\n]*|\/\*[^]*?\*\/)*/y,
}

const STRING_OR_COMMENT = /"|\/\/[^\r\n]*|\/\*[^]*?\*\//g
const withoutComments = (text: string) =>
  replaceTokens(text, STRING_OR_COMMENT, (token) =>
    token.startsWith('"') ? token : ' '.repeat(token.length),
  )
const withoutTrailingCommas = (text: string) =>
  replaceTokens(text, /"|,(?=\s*[\]}])/g, (token) => (token === ',' ? ' ' : token))

const read = (text: string): unknown => withinDepth(() => parseValue(text))

function parseValue(text: string): unknown {
  const strict = tryParse(text)
  if (strict !== undefined) return strict
  const errors: ParseError[] = []
  const lenient: unknown = jsonc().parse(text, errors, LENIENT)
  const [first] = errors
  // The lenient parser would take a key named __proto__ for a prototype.
  if (!first) return tryParse(withoutTrailingCommas(withoutComments(text))) ?? lenient ?? {}
  throw new SyntaxFault('JSON', causeOf(first, text), text, first.offset)
}

/** Gives what finds the value at a path. */
function spansIn(text: string): (path: string[]) => Span {
  const bare = withoutComments(text)
  const members = new Map<number, Map<Member['key'], Member>>()
  return (path) =>
    path.reduce<Span>(
      ({ start }, name) => {
        if (!members.has(start))
          members.set(start, new Map(membersOf(bare, start).map((each) => [each.key, each])))
        const member = members.get(start)?.get(name)
        if (!member) throw new Error('an entry is written in a way that Sluice cannot edit')
        return member
      },
      { start: 0, end: bare.length },
    )
}

function change(original: string, changes: EntryChange[]) {
  const spanAt = spansIn(original)
  const inOrder = changes
    .map((entry) => ({ entry, span: spanAt(entry.path) }))
    .toSorted((a, b) => a.span.start - b.span.start)
  const texts = new Map<EntryChange, Texts>()
  let [text, done] = ['', 0]
  for (const { entry, span } of inOrder) {
    const edited = rewrite(syntax, original.slice(span.start, span.end), { ...entry, path: [] })
    text += original.slice(done, span.start) + edited.text
    done = span.end
    texts.set(entry, edited.texts)
  }
  return { text: text + original.slice(done), texts }
}

/** Lays a new value out over lines, if its key starts one. */
function spread(text: string, path: string[]): string {
  const span = spansIn(text)(path)
  const [, lead] =
    /(\r?\n[ \t]+)"[^"\n]*": $/.exec(text.slice(Math.max(0, span.start - 400), span.start)) ?? []
  if (!lead) return text
  const [indent] = /^[ \t]+(?=")/m.exec(text) ?? []
  const value = tryParse(text.slice(span.start, span.end))
  return splice(text, span, JSON.stringify(value, null, indent).replaceAll('\n', lead))
}

/** Only the innermost object that exists is rewritten. */
export function withMember(text: string, path: string[], value?: unknown): string {
  const root = read(text)
  if (withoutComments(text).trim() === '') {
    const comments = text.trim() === '' || text.endsWith('\n') ? text : `${text}\n`
    return `${comments}${JSON.stringify(withValue(root, path, value), null, 2)}\n`
  }
  const depth = path.findLastIndex((_, length) => isObject(valueAt(root, path.slice(0, length))))
  const parent = path.slice(0, depth)
  const wanted = withValue(valueAt(root, parent), path.slice(depth), value)
  const changed = change(text, [{ path: parent, value: wanted }]).text
  const isNew = isObject(value) && valueAt(root, path) === undefined
  return isNew ? spread(changed, path.slice(0, depth + 1)) : changed
}

export const json: Format = { read, change, add: withMember, remove: withMember }
