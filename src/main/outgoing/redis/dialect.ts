import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { bytesWithoutSecrets } from '../bytes.ts'
import type { Dialect } from '../tap.ts'

export const redisDialect: Dialect<Exchange<'redis'>> = {
  keyOf: ({ request }) => JSON.stringify(request.command),
  withoutSecrets: (exchange) => ({
    ...exchange,
    request: { ...exchange.request, command: exchange.request.command.map(bytesWithoutSecrets) },
  }),
}
