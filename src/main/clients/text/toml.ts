// TOML, where one entry may be spread over headers, dotted keys and inline tables.
import { ParseError, parseTOML, type AST } from 'toml-eslint-parser'
import type { Span } from '../../../shared/json-text.ts'
import { pastedAt } from '../../system/jsonc.ts'
import { withinDepth } from '../../system/nesting.ts'
import { rewrite } from './rewrite.ts'
import {
  newTree,
  SyntaxFault,
  withValue,
  type EntryChange,
  type Format,
  type Mention,
  type Syntax,
  type Texts,
  type Tree,
} from './tree.ts'

const spanOf = ({ range: [start, end] }: AST.TOMLNode): Span => ({ start, end })

/** Follows a statement's key down from `tree`, and notes the statement at each step. */
function descend(tree: Tree, statement: AST.TOMLKeyValue | AST.TOMLTable, kind: Mention['kind']): Tree {
  return statement.key.keys.reduce((parent, key) => {
    const name = key.type === 'TOMLBare' ? key.name : key.value
    const child = parent.members.get(name) ?? newTree(undefined)
    parent.members.set(name, child)
    child.mentions.push({ kind, key: spanOf(key), ...spanOf(statement) })
    return child
  }, tree)
}

function fill(tree: Tree, node: AST.TOMLContentNode): Tree {
  tree.literal = spanOf(node)
  if (node.type === 'TOMLValue') tree.value = node.value
  else if (node.type === 'TOMLArray') {
    tree.items = node.elements.map((element) => settle(fill(newTree(undefined), element)))
    tree.value = tree.items.map(({ value }) => value)
  } else for (const pair of node.body) fill(descend(tree, pair, 'listed'), pair.value)
  return tree
}

/** Gives tables their values, once all their statements are known. */
function settle(tree: Tree): Tree {
  tree.value ??= Object.fromEntries([...tree.members].map(([name, member]) => [name, settle(member).value]))
  return tree
}

function parse(text: string): Tree {
  const root = newTree(undefined)
  try {
    for (const statement of parseTOML(text, { tomlVersion: '1.1' }).body[0].body) {
      if (statement.type === 'TOMLKeyValue') fill(descend(root, statement, 'line'), statement.value)
      else {
        const table = descend(root, statement, 'table')
        // An array of tables is never a server or a part that Sluice edits, so its content is not needed.
        if (statement.kind === 'array') table.value = []
        else for (const pair of statement.body) fill(descend(table, pair, 'line'), pair.value)
      }
    }
  } catch (error) {
    if (error instanceof ParseError)
      throw new SyntaxFault(
        'TOML',
        pastedAt(text, error.index) ?? error.message.toLowerCase(),
        text,
        error.index,
      )
    throw error
  }
  return settle(root)
}

const syntax: Syntax = {
  parse,
  key: (name) => (/^[\w-]+$/.test(name) ? name : JSON.stringify(name)),
  assign: ' = ',
  gap: /(?:\s|#[^\r\n]*)*/y,
}

export const toml: Format = {
  read: (text) => withinDepth(() => parse(text).value),
  change(text, changes) {
    const texts = new Map<EntryChange, Texts>()
    for (const change of changes) {
      const edited = rewrite(syntax, text, change)
      text = edited.text
      texts.set(change, edited.texts)
    }
    return { text, texts }
  },
  add(text, path, value) {
    const root = parse(text)
    // No header can add to a table that is written in braces.
    if (root.members.get(path[0] ?? '')?.literal)
      return rewrite(syntax, text, { path: [], value: withValue(root.value, path, value) }).text
    const newline = /\r?\n/.exec(text)?.[0] ?? '\n'
    const gap = text === '' ? '' : newline.repeat(text.endsWith('\n') ? 1 : 2)
    const header = `[${path.map((name) => syntax.key(name)).join('.')}]`
    return rewrite(syntax, text + gap + header + newline, { path, value }).text
  },
  remove(text, path) {
    const wanted = withValue(parse(text).value, path)
    return rewrite(syntax, text, { path: [], value: wanted }).text
  },
}
