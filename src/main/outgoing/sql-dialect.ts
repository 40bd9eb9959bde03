import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { bytesWithoutSecrets } from './bytes.ts'
import type { Dialect } from './tap.ts'

export const sqlDialect: Dialect<Exchange<'postgres' | 'mysql'>> = {
  keyOf: ({ request: { sql, parameters = [] } }) => JSON.stringify([sql, parameters]),
  withoutSecrets: (exchange) => ({
    ...exchange,
    request: {
      ...exchange.request,
      parameters: exchange.request.parameters?.map((value) => value && bytesWithoutSecrets(value)),
    },
  }),
}
