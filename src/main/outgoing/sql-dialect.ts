// How statements of PostgreSQL and MySQL are compared, and kept free of secrets.
import type { Span } from '../../shared/json-text.ts'
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { Cell } from '../../shared/outgoing/sql.ts'
import { findSecrets, maskSecrets, REDACTED, replaceSpans } from '../../shared/secrets.ts'
import { bytesWithoutSecrets } from './bytes.ts'
import { isSecretColumn, passwordsIn, REACH, secretValuesIn } from './sql-secrets.ts'
import { codeNear, plainSql, tokensOf, type Flavour, type Token } from './sql-tokens.ts'
import type { Dialect } from './tap.ts'

type SqlExchange = Exchange<Flavour>

const MAY_HOLD_A_PASSWORD = /password|identified|(?:postgres(?:ql)?|mysql):\/\//i
const HINTS = new RegExp(MAY_HOLD_A_PASSWORD, 'gi')
/** As `SHOW GRANTS` and `SHOW CREATE USER` give it, with the hash of its password. */
const ACCOUNT = /^(?:GRANT|CREATE USER) /
/** In a connection string, as `dblink` and subscriptions take one. */
const CONNECTION_PASSWORD =
  /(?<=(?:^|[\s?&])password ?= ?)(?:'{1,2}[^']+'{1,2}|[^\s&']+)|(?<=\b(?:postgres(?:ql)?|mysql):\/\/[^\s:/@]{0,256}:)[^\s/@]{1,256}(?=@)/gi
const IS_CONNECTION = /\b(?:host|hostaddr|dbname|user) ?=|\b(?:postgres(?:ql)?|mysql):\/\//i
/** In SQL that is itself in single quotes. */
const QUOTED_PASSWORD = /(?<=\b(?:password|identified by)\s{1,8}(?:''|\\'))(?:[^'\\]|'{4}){1,1024}/gi
const DEEPEST_BODY = 4
/** A shorter secret would be found in ordinary words. */
const SHORTEST_ECHO = 4
const MOST_ECHOES = 100

/** Traffic waits for this, and a large statement has few places that matter. */
const suspectCode = (sql: string, flavour: Flavour) => codeNear(sql, flavour, HINTS, REACH + 1)

const connectionPasswords = (text: string) =>
  IS_CONNECTION.test(text) ? spansOf(text, CONNECTION_PASSWORD) : []

const spansOf = (text: string, pattern: RegExp): Span[] =>
  [...text.matchAll(pattern)].map(({ index, 0: { length } }) => ({ start: index, end: index + length }))

const within = ({ inner }: Token, spans: Span[]) =>
  spans.map(({ start, end }) => ({ start: inner.start + start, end: inner.start + end }))

/** Also those in the bodies of functions and `DO` blocks. */
function nestedPasswords(sql: string, tokens: Token[], flavour: Flavour, depth = 0): Span[] {
  return tokens.flatMap((token) => {
    if (token.kind !== 'string' || !MAY_HOLD_A_PASSWORD.test(token.text)) return []
    const { text } = token
    if (sql[token.start] !== '$' && !/['=@]/.test(text)) return []
    const spans = [...connectionPasswords(text), ...spansOf(text, QUOTED_PASSWORD)]
    if (sql[token.start] !== '$' || depth === DEEPEST_BODY) return within(token, spans)
    const body = suspectCode(text, flavour)
    const own = passwordsIn(body).flatMap(({ kind, inner }) => (kind === 'parameter' ? [] : inner))
    return within(token, [...spans, ...own, ...nestedPasswords(text, body, flavour, depth + 1)])
  })
}

function merged(spans: Span[]): Span[] {
  const apart: Span[] = []
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    const last = apart.at(-1)
    if (last && start <= last.end) last.end = Math.max(last.end, end)
    else if (end > start) apart.push({ start, end })
  }
  return apart
}

/** Changes every text in an error or a notice but its code. */
const reworded = <Said extends object>(said: Said, change: (text: string) => string): Said =>
  Object.fromEntries(
    Object.entries(said).map(([name, value]) => [
      name,
      name !== 'code' && typeof value === 'string' ? change(value) : value,
    ]),
  ) as Said

function withWords<Call extends SqlExchange>(exchange: Call, change: (text: string) => string): Call {
  const { response } = exchange
  if (!response) return exchange
  const notices = 'notices' in response && Array.isArray(response.notices) ? response.notices : undefined
  return {
    ...exchange,
    response: {
      ...response,
      ...(response.error && { error: reworded(response.error, change) }),
      ...(notices && { notices: notices.map((notice: object) => reworded(notice, change)) }),
    },
  }
}

/** Takes values and spans out of the request, and out of the errors that quote them. */
function without<Call extends SqlExchange>(exchange: Call, values: Token[], others: Span[]): Call {
  const { sql, parameters } = exchange.request
  const numbers = new Set(values.flatMap(({ kind, text }) => (kind === 'parameter' ? Number(text) : [])))
  const spans = merged([
    ...values.flatMap(({ kind, inner }) => (kind === 'parameter' ? [] : inner)),
    ...others,
  ])
  const isGone = (value: Cell, index: number) => value !== null && value !== '' && numbers.has(index + 1)
  const echoes = [
    ...spans.map(({ start, end }) => sql.slice(start, end)),
    ...(parameters?.filter(isGone) ?? []),
  ]
    .filter((text) => typeof text === 'string')
    .filter((text) => text.length >= SHORTEST_ECHO && !REDACTED.includes(text))
    .slice(0, MOST_ECHOES)
  const request = {
    ...exchange.request,
    sql: replaceSpans(sql, spans, REDACTED),
    ...(parameters && { parameters: parameters.map((value, at) => (isGone(value, at) ? REDACTED : value)) }),
  }
  return withWords({ ...exchange, request }, (text) =>
    echoes.reduce((rest, echo) => rest.replaceAll(echo, REDACTED), text),
  )
}

/** Of accounts that a server shows, and of connection strings among the parameters. */
function withoutPasswordsInValues<Call extends SqlExchange>(exchange: Call): Call {
  const { protocol, target, request, response } = exchange
  const isSuspect = (value: Cell): value is string =>
    typeof value === 'string' && MAY_HOLD_A_PASSWORD.test(value)
  const parameters = request.parameters?.map((value) =>
    isSuspect(value) ? replaceSpans(value, connectionPasswords(value), REDACTED) : value,
  )
  const shown = (sql: Cell) =>
    isSuspect(sql) && ACCOUNT.test(sql)
      ? withoutPasswords({ protocol, target, request: { sql } }).request.sql
      : sql
  const results =
    /\bshow\s+(?:grants|create\s+user)\b/i.test(request.sql) &&
    response?.results?.map((result) =>
      result.rows ? { ...result, rows: result.rows.map((row) => row.map(shown)) } : result,
    )
  return {
    ...exchange,
    ...(parameters && { request: { ...request, parameters } }),
    ...(results && { response: { ...response, results } }),
  }
}

/** What a witness may hear: the exchange without the passwords of accounts, and otherwise exact. */
export function withoutPasswords<Call extends SqlExchange>(given: Call): Call {
  const exchange = withoutPasswordsInValues(given)
  const { protocol, request } = exchange
  if (!MAY_HOLD_A_PASSWORD.test(request.sql)) return exchange
  const tokens = suspectCode(request.sql, protocol)
  const passwords = passwordsIn(tokens)
  const clean = without(exchange, passwords, nestedPasswords(request.sql, tokens, protocol))
  // A syntax error quotes the statement from any point, and cuts it anywhere.
  return passwords.length === 0
    ? clean
    : withWords(clean, (text) => text.replace(/(?<= near )['"].*['"]/s, `'${REDACTED}'`))
}

const TEXT_TYPE = /char|text|string|blob|binary|^name$|^\d+$/i
const JSON_STRING = /"(?:[^"\\]|\\.){0,65536}"(\s*:)?/g

/** What stands for a secret must still be of the column's type, or the client could not read it. */
function standIn(value: NonNullable<Cell>, type = 'text'): Cell {
  if (value === '') return value
  if (type.endsWith('[]')) return TEXT_TYPE.test(type) ? `{${REDACTED}}` : '{}'
  if (type === 'bytea') return `\\x${Buffer.from(REDACTED).toString('hex')}`
  if (type === 'uuid') return '00000000-0000-0000-0000-000000000000'
  if (/^json/i.test(type) && typeof value === 'string')
    return value.replaceAll(JSON_STRING, (whole, colon) => (colon ? whole : `"${REDACTED}"`))
  return TEXT_TYPE.test(type) ? REDACTED : value
}

function cleanRows(columns: { name: string; type?: string }[], rows: Cell[][]): Cell[][] {
  const secret = columns.map(({ name }) => isSecretColumn(name))
  return rows.map((row) =>
    row.map((value, at) =>
      value === null ? null : secret[at] ? standIn(value, columns[at]?.type) : bytesWithoutSecrets(value),
    ),
  )
}

function withoutSecrets<Call extends SqlExchange>(given: Call): Call {
  const exchange = withoutPasswords(given)
  const tokens = tokensOf(exchange.request.sql, exchange.protocol)
  const shaped = tokens.flatMap((token) =>
    token.kind === 'string' || token.kind === 'comment' ? within(token, findSecrets(token.text)) : [],
  )
  const named = secretValuesIn(tokens.filter(({ kind }) => kind !== 'comment'))
  const clean = withWords(without(exchange, named, shaped), (text) => maskSecrets(text, REDACTED))
  const { request, response } = clean
  const parameters = request.parameters?.map((value) => value && bytesWithoutSecrets(value))
  const results = response?.results?.map((result) =>
    result.rows ? { ...result, rows: cleanRows(result.columns ?? [], result.rows) } : result,
  )
  return {
    ...clean,
    request: { ...request, ...(parameters && { parameters }) },
    ...(results && { response: { ...response, results } }),
  }
}

export const sqlDialect = {
  keyOf: ({ protocol, request: { sql, parameters = [] } }: SqlExchange) =>
    plainSql(sql, protocol) + (parameters.length > 0 ? `\n${JSON.stringify(parameters)}` : ''),
  withoutSecrets,
} satisfies Dialect<SqlExchange>
