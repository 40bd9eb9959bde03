// Finds the values in a statement that are passwords of accounts, or that belong to secret columns.
import { isSecretName } from '../../shared/secrets.ts'
import type { Token } from './sql-tokens.ts'

/** How far before a value its name may stand. */
export const REACH = 24
const DERIVED = /_?(?:hash|digest|enc|encrypted|value)$/
/** In a table these are mostly a lookup key, a mark in an exam or a flag. */
const ORDINARY =
  /^(?:has|is|needs|requires?|use)_|^(?:auth|pat)$|(?<!(?:api|access|secret|private|signing|license|encryption)_?)key$/

export function isSecretColumn(name: string): boolean {
  const stem = name
    .replaceAll(/(?<=[a-z])(?=[A-Z])/g, '_')
    .toLowerCase()
    .replace(DERIVED, '')
  return stem === 'authentication_string' || (isSecretName(stem) && !ORDINARY.test(stem))
}

const isValue = ({ kind }: Token) => kind === 'string' || kind === 'parameter'
const isName = (token: Token | undefined): token is Token => token?.kind === 'word' || token?.kind === 'name'
const is = (token: Token | undefined, text: string) =>
  token?.text === text && (token.kind === 'word' || token.kind === 'mark')

/** The tokens before a value, with `?` for a value and `n` for a name in quotes. */
const leadOf = (tokens: Token[]) =>
  tokens
    .map((token) => (isValue(token) ? '?' : token.kind === 'name' ? 'n' : token.text.slice(0, 64)))
    .join(' ')

const STRING_PREFIX = String.raw`(?: (?:[enx]|u &|_\w+))?`
const PASSWORD_LEAD = new RegExp(
  `(?:^| )(?:${[
    /password(?: \()?/,
    /identified(?: (?:with|via) \S+)? (?:by|as|using)(?: \? replace)?/,
    /or \S+ (?:as|using)/,
    /^set password(?: for [^=;]+)? =(?: \? replace)?/,
    /(?:master|source)_password =/,
    /old_password \(/,
    /(?:start (?:slave|replica|group_replication)) [^;]*password =/,
  ]
    .map(({ source }) => source)
    .join('|')})${STRING_PREFIX}$`,
)

/** As in `PASSWORD '…'` and `IDENTIFIED BY '…'`. */
export function passwordsIn(tokens: Token[]): Token[] {
  const found: Token[] = []
  let start = 0
  let lastHint = -Infinity
  for (const [index, token] of tokens.entries()) {
    if (is(token, ';')) start = index + 1
    if (token.kind === 'word' && /password$|^identified$/.test(token.text)) lastHint = index
    const before = tokens[index - 1]
    if (index - lastHint > REACH && before !== found.at(-1)) continue
    // A password in double quotes is a mistake in PostgreSQL, but a password all the same.
    const isMisquoted = token.kind === 'name' && is(before, 'password')
    const isContinued = token.kind === 'string' && before !== undefined && before === found.at(-1)
    const isHash = token.text.startsWith('0x') && is(before, 'as')
    if (!isValue(token) && !isMisquoted && !isHash) continue
    const lead = leadOf(tokens.slice(Math.max(start, index - REACH), index))
    if (isContinued || PASSWORD_LEAD.test(lead)) found.push(token)
  }
  return found
}

const COMPARES = new Set(['=', '<', '>', '!', 'like', 'ilike', 'in', 'not'])
const ENDS_A_VALUE = new Set(
  ', ; and or where from returning on set order group limit when then else end union join having select'.split(
    ' ',
  ),
)

/** Each value from `start` up to the end of that expression, and where that is. */
function valuesFrom(tokens: Token[], start: number): { values: Token[]; end: number } {
  const values: Token[] = []
  let depth = 0
  let end = start
  for (let token = tokens[end]; token; token = tokens[++end]) {
    if (isValue(token)) values.push(token)
    else if (token.kind === 'name') continue
    else if (token.text === '(') depth++
    else if (token.text === ')' && --depth < 0) break
    // A query inside has its own columns.
    else if (token.text === 'select' || (depth === 0 && ENDS_A_VALUE.has(token.text))) break
  }
  return { values, end }
}

/** Of `(a, b) VALUES (1, 2), (3, 4)`, where `at` is the word. */
function insertedSecrets(tokens: Token[], at: number): { values: Token[]; end: number } {
  const secret: boolean[] = []
  for (let index = at - 2; is(tokens[index + 1], index === at - 2 ? ')' : ','); index -= 2) {
    const name = tokens[index]
    if (isName(name)) secret.push(isSecretColumn(name.text))
  }
  secret.reverse()
  const found: Token[][] = []
  if (!secret.includes(true)) return { values: [], end: at }
  let index = at + 1
  for (; is(tokens[index], '('); index += 2) {
    let column = 0
    do {
      const { values, end } = valuesFrom(tokens, index + 1)
      if (secret[column++]) found.push(values)
      index = end
      for (let depth = 1; depth > 0 && is(tokens[end], 'select') && index < tokens.length; index++)
        depth += is(tokens[index], '(') ? 1 : is(tokens[index], ')') ? -1 : 0
    } while (is(tokens[index], ','))
  }
  return { values: found.flat(), end: index - 1 }
}

/** Those that are compared with a secret column, set in one or inserted into one. */
export function secretValuesIn(tokens: Token[]): Token[] {
  const found: Token[][] = []
  let covered = 0
  let inserted = 0
  for (const [index, token] of tokens.entries()) {
    const [next, afterNext] = [tokens[index + 1], tokens[index + 2]]
    if (index >= inserted && (is(token, 'values') || is(token, 'value'))) {
      const { values, end } = insertedSecrets(tokens, index)
      found.push(values)
      inserted = end
    }
    if (isValue(token) && (is(next, '=') || is(next, 'as'))) {
      const name = is(tokens[index + 3], '.') ? tokens[index + 4] : afterNext
      if (isName(name) && isSecretColumn(name.text)) found.push([token])
    }
    if (index < covered || !isName(token) || !next || isValue(next) || !COMPARES.has(next.text)) continue
    if (!isSecretColumn(token.text)) continue
    const { values, end } = valuesFrom(tokens, index + 1)
    found.push(values)
    covered = end
  }
  return found.flat()
}
