// Cuts SQL into tokens, just finely enough to tell values from names. What is not closed runs to the end.
import type { Span } from '../../shared/json-text.ts'

export type Flavour = 'postgres' | 'mysql'

export interface Token extends Span {
  kind: 'word' | 'name' | 'string' | 'parameter' | 'comment' | 'mark'
  /** Without its quotes. A word is in lower case, and a parameter is its number. */
  text: string
  /** Where the text is, between the quotes. */
  inner: Span
}

const NUMBERED = /\$(\d+)/y
const DOLLAR_QUOTE = /\$(?:[a-z_]\w{0,62})?\$/iy
const LINE_COMMENT = { postgres: /--.*/y, mysql: /(?:--(?=\s)|#).*/y }
/** MySQL runs what is in these. */
const RUN_COMMENT = /\/\*M?!/y

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at
  return pattern.exec(text)?.[0]
}

function closingQuote(sql: string, start: number, hasEscapes: boolean): number {
  for (let at = start + 1; at < sql.length; at++) {
    if (hasEscapes && sql[at] === '\\') at++
    else if (sql[at] === sql[start] && sql[++at] !== sql[start]) return at - 1
  }
  return sql.length
}

function closingComment(sql: string, start: number, nests: boolean): number {
  for (let at = start + 2, depth = 1; at < sql.length; at++) {
    if (nests && sql.startsWith('/*', at)) [depth, at] = [depth + 1, at + 1]
    else if (sql.startsWith('*/', at)) {
      if (--depth === 0) return at
      at++
    }
  }
  return sql.length
}

/** Letters, digits, the underscore and all beyond ASCII. */
const isWordy = (code: number) =>
  ((code | 32) >= 97 && (code | 32) <= 122) || (code >= 48 && code <= 57) || code === 95 || code >= 128

/** Stands on one token at a time. Passing over one makes no object, so a large statement is quick to search. */
class Scanner {
  kind: Token['kind'] = 'mark'
  start = 0
  end = 0
  /** How many of MySQL's parameters there have been. */
  #questions = 0
  readonly #sql: string
  readonly #flavour: Flavour
  #innerStart = 0
  #innerEnd = 0

  constructor(sql: string, flavour: Flavour) {
    this.#sql = sql
    this.#flavour = flavour
  }

  get token(): Token {
    const { kind, start, end } = this
    const inner = { start: this.#innerStart, end: this.#innerEnd }
    const text = this.#sql.slice(inner.start, inner.end)
    if (kind === 'parameter' && text === '?')
      return { kind, start, end, inner, text: String(this.#questions) }
    return { kind, start, end, inner, text: kind === 'word' ? text.toLowerCase() : text }
  }

  /** Gives whether there is another token. */
  next(): boolean {
    const sql = this.#sql
    const isMysql = this.#flavour === 'mysql'
    let at = this.end
    while (at < sql.length && sql.charCodeAt(at) <= 32) at++
    if (at >= sql.length) return false
    const char = sql.charAt(at)
    let found: string | undefined
    if (isWordy(sql.charCodeAt(at))) {
      let end = at + 1
      while (end < sql.length && (isWordy(sql.charCodeAt(end)) || sql[end] === '$')) end++
      this.#stand('word', at, 0, end, 0)
    } else if (char === "'" || char === '"' || (isMysql && char === '`')) {
      const isString = char === "'" || (isMysql && char === '"')
      const isAfterE = this.kind === 'word' && this.start === at - 1 && 'eE'.includes(sql.charAt(at - 1))
      this.#stand(
        isString ? 'string' : 'name',
        at,
        1,
        closingQuote(sql, at, isString && (isMysql || isAfterE)),
        1,
      )
    } else if ((char === '-' || char === '#') && (found = matchAt(LINE_COMMENT[this.#flavour], sql, at)))
      this.#stand('comment', at, 0, at + found.length, 0)
    else if (char === '/' && sql[at + 1] === '*' && !(isMysql && matchAt(RUN_COMMENT, sql, at)))
      this.#stand('comment', at, 2, closingComment(sql, at, !isMysql), 2)
    else if (isMysql && char === '?') {
      this.#questions++
      this.#stand('parameter', at, 0, at + 1, 0)
    } else if (!isMysql && char === '$' && (found = matchAt(NUMBERED, sql, at)))
      this.#stand('parameter', at, 1, at + found.length, 0)
    else if (!isMysql && char === '$' && (found = matchAt(DOLLAR_QUOTE, sql, at))) {
      const end = sql.indexOf(found, at + found.length)
      this.#stand('string', at, found.length, end === -1 ? sql.length : end, found.length)
    } else this.#stand('mark', at, 0, at + 1, 0)
    return true
  }

  #stand(kind: Token['kind'], start: number, opener: number, innerEnd: number, closer: number): void {
    this.kind = kind
    this.start = start
    this.end = Math.min(innerEnd + closer, this.#sql.length)
    this.#innerStart = start + opener
    this.#innerEnd = innerEnd
  }
}

export function tokensOf(sql: string, flavour: Flavour): Token[] {
  const tokens: Token[] = []
  for (const scanner = new Scanner(sql, flavour); scanner.next();) tokens.push(scanner.token)
  return tokens
}

/**
 * Of the code, only the strings in which the global pattern `hint` is found, and what is within `reach` tokens of a
 * word in which it is. That stretch never ends in a string, which the next may continue.
 */
export function codeNear(sql: string, flavour: Flavour, hint: RegExp, reach: number): Token[] {
  const hints = Array.from(sql.matchAll(hint), ({ index }) => index)
  const hinted = { words: [] as number[], strings: new Set<number>() }
  let scanner = new Scanner(sql, flavour)
  for (let index = 0, seen = 0; seen < hints.length && scanner.next();) {
    const before = seen
    while ((hints[seen] ?? Infinity) < scanner.end) seen++
    if (seen > before && scanner.kind === 'word') hinted.words.push(index)
    if (seen > before && scanner.kind === 'string') hinted.strings.add(index)
    if (scanner.kind !== 'comment') index++
  }
  const tokens: Token[] = []
  let goesOn = false
  scanner = new Scanner(sql, flavour)
  for (let index = 0, passed = 0; scanner.next();) {
    if (scanner.kind === 'comment') continue
    if ((hinted.words[passed] ?? Infinity) + reach < index) passed++
    const isNear: boolean = goesOn || (hinted.words[passed] ?? Infinity) - reach <= index
    if (isNear || hinted.strings.has(index)) tokens.push(scanner.token)
    goesOn = isNear && scanner.kind === 'string'
    index++
  }
  return tokens
}

export const codeOf = (sql: string, flavour: Flavour): Token[] =>
  tokensOf(sql, flavour).filter(({ kind }) => kind !== 'comment')

/** PostgreSQL's `BEGIN ATOMIC` is kept whole, but any other body of statements is cut at its semicolons. */
export function statementsOf(sql: string, flavour: Flavour): { text: string; tokens: Token[] }[] {
  const groups: Token[][] = [[]]
  let isInBody = false
  for (const token of codeOf(sql, flavour)) {
    const group = groups.at(-1) ?? []
    const last = group.at(-1)?.text
    if (last === 'begin' && token.text === 'atomic') isInBody = true
    else if (last === ';' && token.text === 'end') isInBody = false
    if (token.kind === 'mark' && token.text === ';' && !isInBody) groups.push([])
    else group.push(token)
  }
  return groups
    .filter((tokens) => tokens.length > 0)
    .map((tokens) => ({ text: sql.slice(tokens[0]?.start, tokens.at(-1)?.end), tokens }))
}

/** Without comments, which may hold a trace's id, or a last semicolon, and with one space for any gap. */
export function plainSql(sql: string, flavour: Flavour): string {
  const tokens = codeOf(sql, flavour)
  while (tokens.at(-1)?.kind === 'mark' && tokens.at(-1)?.text === ';') tokens.pop()
  return tokens
    .map(
      ({ start, end }, index) =>
        (start > (tokens[index - 1]?.end ?? start) ? ' ' : '') + sql.slice(start, end),
    )
    .join('')
}
