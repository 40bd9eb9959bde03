import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { bytesWithoutSecrets } from '../bytes.ts'
import type { Dialect } from '../tap.ts'

export const httpDialect: Dialect<Exchange<'http' | 'grpc'>> = {
  keyOf: ({ request: { method, url, body = '', messages = [] } }) =>
    JSON.stringify([method, url, body, messages]),
  withoutSecrets: ({ request, response, ...rest }) => ({
    ...rest,
    request: { ...request, body: request.body && bytesWithoutSecrets(request.body) },
    response: response && { ...response, body: response.body && bytesWithoutSecrets(response.body) },
  }),
}
