// What JSON and TOML have in common: values, and the places in the text where they are written.
import { isObject, type JsonObject, type Span } from '../../../shared/json-text.ts'
import { positionsIn } from '../../system/positions.ts'

/** A statement that spells a key: one of a list in braces, a line of its own, or a table under a header. */
export interface Mention extends Span {
  kind: 'listed' | 'line' | 'table'
  key: Span
}

export interface Tree {
  value: unknown
  /** Absent for a table that is spread over statements. */
  literal?: Span
  mentions: Mention[]
  members: Map<string, Tree>
  items: Tree[]
}

export interface Syntax {
  parse(text: string): Tree
  key(name: string): string
  /** Goes between a key and its value. */
  assign: string
  /** Matches blanks and comments. */
  gap: RegExp
}

/** The stretch of text that holds an entry, on either side of an edit. */
export interface Texts {
  before: string
  after: string
}

export interface EntryChange {
  path: string[]
  value: JsonObject
  /** An earlier edit, to be taken back exactly if the entry is still as that left it. */
  undo?: Texts
}

export interface Format {
  /** Throws a `SyntaxFault`. */
  read(text: string): unknown
  /** Edits are undone in the opposite order to that in which they were made. */
  change(text: string, changes: EntryChange[]): { text: string; texts: Map<EntryChange, Texts> }
  /** Adds an entry that is not there yet, and whatever leads to it. */
  add(text: string, path: string[], value: JsonObject): string
  remove(text: string, path: string[]): string
}

/** Gives a place and never a quote, as configs hold secrets. */
export class SyntaxFault extends Error {
  readonly line: number
  readonly column: number

  constructor(language: string, cause: string, text: string, offset: number) {
    const { line, column } = positionsIn(text)(offset)
    super(`It is not valid ${language} at line ${line}, column ${column}: ${cause}.`)
    this.line = line
    this.column = column
  }
}

export const newTree = (value: unknown, literal?: Span): Tree => ({
  value,
  literal,
  mentions: [],
  members: new Map(),
  items: [],
})

export const valueAt = (root: unknown, path: string[]): unknown =>
  path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), root)

/** A copy with a value at the path. Without one the key goes, and so do the objects that this leaves empty. */
export function withValue(root: unknown, [key = '', ...rest]: string[], value?: unknown): JsonObject {
  const object = root ?? {}
  if (!isObject(object)) throw new Error('its list of servers is not an object')
  const inner = rest.length > 0 ? withValue(valueAt(object, [key]), rest, value) : value
  if (value !== undefined || Object.keys(inner ?? {}).length > 0) return { ...object, [key]: inner }
  return Object.fromEntries(Object.entries(object).filter(([name]) => name !== key))
}

export const splice = (text: string, { start, end }: Span, replacement = ''): string =>
  text.slice(0, start) + replacement + text.slice(end)
