// OpenTelemetry's conventions for the span of an outgoing call: HTTP, RPC or database client.
import type { Exchange } from '../../shared/outgoing/exchange.ts'
import { nameOf } from '../../shared/outgoing/labels.ts'

const SYSTEMS = { postgres: 'postgresql', mysql: 'mysql', redis: 'redis' }

type Attributes = Record<string, string | number | bigint | undefined>

function describe(exchange: Exchange): [name: string, attributes: Attributes] {
  if (exchange.protocol === 'redis')
    return [nameOf(exchange), { 'db.system.name': SYSTEMS.redis, 'db.operation.name': nameOf(exchange) }]
  if (exchange.protocol === 'postgres' || exchange.protocol === 'mysql') {
    const { protocol, request, response } = exchange
    return [
      /^\s*([a-z]{1,20})\b/i.exec(request.sql)?.[1]?.toUpperCase() ?? SYSTEMS[protocol],
      {
        'db.system.name': SYSTEMS[protocol],
        'db.namespace': request.database,
        'db.query.text': request.sql,
        'db.response.status_code': response?.error?.code,
      },
    ]
  }
  const { request, response } = exchange
  if (exchange.protocol === 'grpc')
    return [nameOf(exchange), { 'rpc.system.name': 'grpc', 'rpc.method': nameOf(exchange) }]
  return [
    request.method,
    {
      'http.request.method': request.method,
      'url.full': request.url,
      'http.response.status_code': response && BigInt(response.status),
    },
  ]
}

export function outgoingSpanOf(exchange: Exchange): { name: string; attributes: Attributes } {
  const [name, attributes] = describe(exchange)
  const [, address = exchange.target, port] = /^\[?(.*?)\]?:(\d{1,5})$/.exec(exchange.target) ?? []
  return {
    name,
    attributes: { ...attributes, 'server.address': address, 'server.port': port && BigInt(port) },
  }
}
