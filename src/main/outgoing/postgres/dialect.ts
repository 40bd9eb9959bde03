import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { PostgresResult } from '../../../shared/outgoing/postgres.ts'
import { maskSecrets, REDACTED } from '../../../shared/secrets.ts'
import { sqlDialect } from '../sql-dialect.ts'
import { isSecretColumn } from '../sql-secrets.ts'
import { codeOf } from '../sql-tokens.ts'
import type { Dialect } from '../tap.ts'

const CSV_FIELD = /(?<=^|,)(?:(?:"[^"]*")+|[^,]*)/g

/** Of `COPY t (a, b) TO` or `COPY (SELECT a, b FROM`. A copy itself does not name its columns. */
function copiedNames(sql: string): string[] {
  const tokens = codeOf(sql, 'postgres')
  const copy = tokens.findIndex(({ kind, text }) => kind === 'word' && text === 'copy')
  const names: string[] = []
  let [depth, name] = [0, '']
  for (const { kind, text } of tokens.slice(copy)) {
    const syntax = kind === 'word' || kind === 'mark' ? text : ''
    depth += syntax === '(' ? 1 : syntax === ')' ? -1 : 0
    if (depth === 0 && syntax === 'to') break
    if (depth === 0 ? syntax === ')' : depth === 1 && syntax === 'from') return [...names, name]
    if (depth === 1 && syntax === ',') names.push(name)
    else if (kind === 'word' || kind === 'name') name = text
  }
  return []
}

function withCleanCopy(result: PostgresResult, sql: string): PostgresResult {
  const { copy } = result
  if (!copy?.data || copy.binary) return result
  const isCsv = /\bcsv\b/i.test(sql)
  const [first] = copy.data
  const header =
    /\bheader\b(?!\s+(?:false|off|0))/i.test(sql) && typeof first === 'string' ? first : undefined
  const fieldsOf = (row: string) => (isCsv ? (row.match(CSV_FIELD) ?? []) : row.split('\t'))
  const secret = (header ? fieldsOf(header.trimEnd()) : copiedNames(sql)).map(isSecretColumn)
  const data = copy.data.map((row, index) => {
    if (typeof row !== 'string' || (header && index === 0)) return row
    const line = row.replace(/\n$/, '')
    const fields = fieldsOf(line).map((field, at) =>
      secret[at] && field !== '' && field !== '\\N' ? REDACTED : maskSecrets(field, REDACTED),
    )
    return fields.join(isCsv ? ',' : '\t') + row.slice(line.length)
  })
  return { ...result, copy: { ...copy, data } }
}

export const postgresDialect: Dialect<Exchange<'postgres'>> = {
  keyOf(call) {
    const { prepare, cutFromBytes } = call.request
    return sqlDialect.keyOf(call) + (prepare ? '\n(prepare)' : '') + (cutFromBytes ? '\n(cut)' : '')
  },
  withoutSecrets(given) {
    const exchange = sqlDialect.withoutSecrets(given)
    if (!exchange.response) return exchange
    const response = { ...exchange.response }
    response.results &&= response.results.map((result) => withCleanCopy(result, exchange.request.sql))
    response.notifications &&= response.notifications.map((each) =>
      each.payload ? { ...each, payload: maskSecrets(each.payload, REDACTED) } : each,
    )
    return { ...exchange, response }
  },
}
