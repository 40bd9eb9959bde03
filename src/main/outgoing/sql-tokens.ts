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

const WORD = /[\w\u0080-\uFFFF][\w$\u0080-\uFFFF]*/y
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

export function tokensOf(sql: string, flavour: Flavour): Token[] {
  const isMysql = flavour === 'mysql'
  const tokens: Token[] = []
  let at = 0
  let questions = 0
  const add = (kind: Token['kind'], opener: number, innerEnd: number, closer: number, text?: string) => {
    const inner = { start: at + opener, end: innerEnd }
    const end = Math.min(innerEnd + closer, sql.length)
    tokens.push({ kind, start: at, end, inner, text: text ?? sql.slice(inner.start, inner.end) })
    at = end
  }
  while (at < sql.length) {
    const char = sql.charAt(at)
    let found: string | undefined
    if (char <= ' ') at++
    else if (char === "'" || char === '"' || (isMysql && char === '`')) {
      const isString = char === "'" || (isMysql && char === '"')
      const before = tokens.at(-1)
      const hasEscapes = isString && (isMysql || (before?.text === 'e' && before.end === at))
      add(isString ? 'string' : 'name', 1, closingQuote(sql, at, hasEscapes), 1)
    } else if ((found = matchAt(WORD, sql, at))) add('word', 0, at + found.length, 0, found.toLowerCase())
    else if ((found = matchAt(LINE_COMMENT[flavour], sql, at))) add('comment', 0, at + found.length, 0)
    else if (sql.startsWith('/*', at) && !(isMysql && matchAt(RUN_COMMENT, sql, at)))
      add('comment', 2, closingComment(sql, at, !isMysql), 2)
    else if (isMysql && char === '?') add('parameter', 0, at + 1, 0, String(++questions))
    else if (!isMysql && (found = matchAt(NUMBERED, sql, at))) add('parameter', 1, at + found.length, 0)
    else if (!isMysql && (found = matchAt(DOLLAR_QUOTE, sql, at))) {
      const end = sql.indexOf(found, at + found.length)
      add('string', found.length, end === -1 ? sql.length : end, found.length)
    } else add('mark', 0, at + 1, 0)
  }
  return tokens
}

export const codeOf = (sql: string, flavour: Flavour): Token[] =>
  tokensOf(sql, flavour).filter(({ kind }) => kind !== 'comment')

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
