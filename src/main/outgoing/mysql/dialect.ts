// Beside SQL and rows, secrets may be in query attributes and in the variables that a server reports.
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import type { MysqlResult } from '../../../shared/outgoing/mysql.ts'
import { REDACTED } from '../../../shared/secrets.ts'
import { bytesWithoutSecrets } from '../bytes.ts'
import { sqlDialect } from '../sql-dialect.ts'
import { isSecretColumn } from '../sql-secrets.ts'
import type { Dialect } from '../tap.ts'

function withCleanChanges(result: MysqlResult): MysqlResult {
  const sessionChanges = result.sessionChanges?.map((change) =>
    'variable' in change && isSecretColumn(change.variable) ? { ...change, value: REDACTED } : change,
  )
  return { ...result, ...(sessionChanges && { sessionChanges }) }
}

export const mysqlDialect: Dialect<Exchange<'mysql'>> = {
  keyOf: sqlDialect.keyOf,
  withoutSecrets(given) {
    const exchange = sqlDialect.withoutSecrets(given)
    const { request, response } = exchange
    const attributes = Object.entries(request.attributes ?? {}).map(
      ([name, value]) =>
        [name, value && (isSecretColumn(name) ? REDACTED : bytesWithoutSecrets(value))] as const,
    )
    return {
      ...exchange,
      ...(request.attributes && { request: { ...request, attributes: Object.fromEntries(attributes) } }),
      ...(response?.results && {
        response: { ...response, results: response.results.map(withCleanChanges) },
      }),
    }
  },
}
